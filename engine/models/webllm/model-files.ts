import { EspalierError } from "../../errors.ts"
import { missingFile, readJson, type ModelFolder } from "../hub/folder.ts"
import type { Tokenizer } from "../tokenizer.ts"
import { modelTokenizer, type ChatConfig } from "./model-tokenizer.ts"

export interface ModelFiles {
  tokenizer: Tokenizer
  config: ChatConfig
  weightBytes: number
}

interface FileOptions {
  /** The name of the compiled kernels. */
  library: string
  manifest?: string
  /** Called with the size of the weights, when they are all that is left to open. */
  onWeights: (bytes: number) => void
}

/** Opens, and so downloads, every file that WebLLM will ask for. The small ones come first, to fail early. */
export async function openModelFiles(folder: ModelFolder, options: FileOptions): Promise<ModelFiles> {
  const required = async (name: string): Promise<Record<string, unknown>> =>
    (await readJson(folder, name)) ?? missingFile(folder, name)

  const config: ChatConfig = await required("mlc-chat-config.json")
  if (!config.tokenizer_files?.includes("tokenizer.json")) {
    throw new EspalierError("model", "This model was published without a tokenizer.json, which guiding it needs.")
  }
  const tokenizerConfig = (await readJson(folder, "tokenizer_config.json")) ?? {}
  const tokenizer = modelTokenizer(await required("tokenizer.json"), tokenizerConfig, config)
  if (options.manifest) await required(options.manifest)
  if (!(await folder.open(options.library))) {
    const advice = "If the model was downloaded by an earlier version, remove it under Downloads."
    throw new EspalierError("model", `The model's library, ${options.library}, was not found. ${advice}`)
  }

  const { records } = await required("tensor-cache.json")
  if (!Array.isArray(records)) throw new EspalierError("model", "tensor-cache.json is damaged: it lists no weights.")
  const shards = records as { dataPath: string; nbytes: number }[]
  const weightBytes = shards.reduce((sum, { nbytes }) => sum + nbytes, 0)
  options.onWeights(weightBytes)
  for (const { dataPath, nbytes } of shards) {
    const { size } = (await folder.open(dataPath)) ?? missingFile(folder, dataPath)
    if (size !== nbytes) {
      throw new EspalierError("model", `${dataPath} arrived with ${size} bytes in place of ${nbytes}. Try again.`)
    }
  }
  return { tokenizer, config, weightBytes }
}
