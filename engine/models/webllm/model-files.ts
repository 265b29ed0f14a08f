import { EspalierError } from "../../errors.ts"
import { missingFile, readJson, readText, type ModelFolder } from "../hub/folder.ts"
import type { RemoteFolder } from "../hub/remote-folder.ts"
import type { Tokenizer } from "../tokenizer.ts"
import type { Library, ModelSource } from "./model-source.ts"
import { modelTokenizer, type ChatConfig } from "./model-tokenizer.ts"

export interface ModelFiles {
  /** Has every file under the name that WebLLM asks for, and the library as `LIBRARY_FILE`. */
  folder: ModelFolder
  tokenizer: Tokenizer
  config: ChatConfig
  library: Library
  isF16: boolean
  weightBytes: number
}

interface FileOptions {
  /** Whether the GPU computes in 16 bits. */
  hasF16: boolean
  /** Called with the size of the weights, when they are all that is left to open. */
  onWeights: (bytes: number) => void
}

export const LIBRARY_FILE = "library.wasm"
const CONFIG = "mlc-chat-config.json"
const WEIGHT_INDEX = "tensor-cache.json"
/** The name that earlier versions of MLC's converter give it. */
const OLD_WEIGHT_INDEX = "ndarray-cache.json"

/** Opens, and so downloads, every file that WebLLM will ask for. The weights come last, to fail early. */
export async function openModelFiles(
  folder: RemoteFolder,
  source: ModelSource,
  options: FileOptions,
): Promise<ModelFiles> {
  const config: ChatConfig = (await readJson(folder, CONFIG)) ?? notConverted(folder)
  const library = source.libraryFor(config.quantization)
  const isF16 = (config.quantization ?? library.listed?.model_id ?? "").includes("f16")
  if (isF16 && !options.hasF16) {
    throw new EspalierError("model", "This model computes in 16 bits, which this GPU cannot. Use a 32-bit build.")
  }
  const tokenizer = await openTokenizer(folder, config)
  if (library.listed?.model_manifest) await requiredJson(folder, library.listed.model_manifest)
  await openLibrary(folder, library)

  const isOld = !(await folder.open(WEIGHT_INDEX)) && (await folder.open(OLD_WEIGHT_INDEX))
  const index = isOld ? OLD_WEIGHT_INDEX : WEIGHT_INDEX
  const weightBytes = await openWeights(folder, index, options)

  const aliases = new Map(Object.entries({ [LIBRARY_FILE]: library.name, [WEIGHT_INDEX]: index }))
  const open: ModelFolder["open"] = (name) => folder.open(aliases.get(name) ?? name)
  return { folder: { name: folder.name, open }, tokenizer, config, library, isF16, weightBytes }
}

async function openTokenizer(folder: ModelFolder, config: ChatConfig): Promise<Tokenizer> {
  if (!config.tokenizer_files?.includes("tokenizer.json")) {
    throw new EspalierError("model", "This model was published without a tokenizer.json, which guiding it needs.")
  }
  const settings = (await readJson(folder, "tokenizer_config.json")) ?? {}
  settings.chat_template ??= (await readText(folder, "chat_template.jinja"))?.replaceAll("\r\n", "\n")
  return modelTokenizer(await requiredJson(folder, "tokenizer.json"), settings, config)
}

async function openLibrary(folder: RemoteFolder, { name, url }: Library): Promise<void> {
  const file = await folder.openFrom(url, name)
  if (!file) throw new EspalierError("model", `The model's library was not found at ${url}.`)
  if (new TextDecoder().decode(await file.read(0, Math.min(4, file.size))) !== "\0asm") {
    throw new EspalierError("model", `${url} is not a model library: it is no WebAssembly file.`)
  }
}

/** Gives their size. */
async function openWeights(folder: ModelFolder, index: string, { onWeights }: FileOptions): Promise<number> {
  const { records } = await requiredJson(folder, index)
  if (!Array.isArray(records) || !records.every(isShard)) {
    throw new EspalierError("model", `${index} is damaged: it does not list files of weights that lie beside it.`)
  }
  const weightBytes = records.reduce((sum, { nbytes }) => sum + nbytes, 0)
  onWeights(weightBytes)
  for (const { dataPath, nbytes } of records) {
    const { size } = (await folder.open(dataPath)) ?? missingFile(folder, dataPath)
    if (size !== nbytes) {
      throw new EspalierError("model", `${dataPath} arrived with ${size} bytes in place of ${nbytes}. Try again.`)
    }
  }
  return weightBytes
}

function isShard(record: unknown): record is { dataPath: string; nbytes: number } {
  const { dataPath, nbytes } = Object(record) as Record<string, unknown>
  return typeof dataPath === "string" && /^\w[\w.-]*$/.test(dataPath) && Number.isInteger(nbytes)
}

async function requiredJson(folder: ModelFolder, name: string): Promise<Record<string, unknown>> {
  return (await readJson(folder, name)) ?? missingFile(folder, name)
}

function notConverted(folder: ModelFolder): never {
  const advice = "Check the name. The GPU takes weights that MLC has converted, and no gated or private ones."
  throw new EspalierError("model", `${folder.name} has no ${CONFIG}. ${advice}`)
}
