// all-MiniLM-L6-v2 on ONNX Runtime: a text's meaning as a vector of length 1.
import { Tokenizer } from "@huggingface/tokenizers"
import PQueue from "p-queue"
import { EspalierError, messageOf, throwIfAborted, untilAborted } from "../errors.ts"
import { loadRuntime } from "../models/cpu/runtime.ts"
import { missingFile, readJson, type ModelFolder } from "../models/hub/folder.ts"
import { withRemoteFolder, type RemoteOptions } from "../models/hub/remote-folder.ts"
import { CLEAN_UP_MS, EMBEDDING_MODEL } from "./document.ts"

/** As in sentence-transformers, the two markers included. The rest of a text is not read. */
const MAX_TOKENS = 256

export type Embed = (text: string) => Promise<Float32Array>

export interface EmbeddingModelOptions extends RemoteOptions {
  threads?: number
}

/** By URL. A loaded model stays for the life of its worker or process. */
const loaded = new Map<string, Embed>()
const loads = new PQueue({ concurrency: 1 })

export function loadEmbeddingModel(url: string, options: EmbeddingModelOptions): Promise<Embed> {
  const loading = loads.add(async () => {
    throwIfAborted(options.signal)
    if (!loaded.has(url)) loaded.set(url, await load(url, options))
    return loaded.get(url)!
  })
  return untilAborted(loading, options.signal, CLEAN_UP_MS)
}

function load(url: string, options: EmbeddingModelOptions): Promise<Embed> {
  return withRemoteFolder(url, options, async (folder, keep) => {
    const tokenize = await tokenizerOf(folder)
    // The full weights: with the 8-bit ones, cosines with the reference model fall below 0.99.
    const file =
      (await folder.openFrom(`${url}onnx/model.onnx`, "model.onnx")) ?? missingFile(folder, "onnx/model.onnx")
    const graph = await file.read(0, file.size)
    const runtime = await loadRuntime(options.threads)
    const session = await runtime.compile({ graph, weights: [] }, { optimize: true }).catch((cause: unknown) => {
      throw new EspalierError("model", `The embedding model could not be loaded: ${messageOf(cause)}`, { cause })
    })
    await keep()

    return async (text) => {
      const ids = BigInt64Array.from(tokenize(text), BigInt)
      const { last_hidden_state: hidden } = await session.run({
        input_ids: [ids, 1, ids.length],
        attention_mask: [ids.map(() => 1n), 1, ids.length],
        token_type_ids: [ids.map(() => 0n), 1, ids.length],
      })
      const sum = new Float32Array(EMBEDDING_MODEL.dimensions)
      for (let index = 0; index < hidden.length; index++) sum[index % sum.length] += hidden[index]
      const length = Math.hypot(...sum)
      return sum.map((value) => value / length)
    }
  })
}

async function tokenizerOf(folder: ModelFolder): Promise<(text: string) => number[]> {
  const definition = (await readJson(folder, "tokenizer.json")) ?? missingFile(folder, "tokenizer.json")
  // Without its added tokens, "[SEP]" in a document is text like any other.
  const tokenizer = new Tokenizer({ ...definition, added_tokens: [] }, {})
  const [first, last] = tokenizer.encode("").ids
  return (text) => [first, ...tokenizer.encode(text, { add_special_tokens: false }).ids.slice(0, MAX_TOKENS - 2), last]
}
