// `espalier/gguf`: any model that llama.cpp runs, through node-llama-cpp.
import { availableParallelism } from "node:os"
import { setTimeout } from "node:timers/promises"
import { EspalierError, messageOf, throwIfAborted } from "../../../engine/errors.ts"
import { checkCounts, DEFAULT_CONTEXT } from "../../../engine/models/cpu/cpu-backend.ts"
import type { CpuProgress } from "../../../engine/models/cpu/index.ts"
import { isWebAddress } from "../../../engine/models/hub/address.ts"
import { GgufBackend } from "./backend.ts"
import { partsOf, readHeader, type GgufMetadata } from "./header.ts"
import { fetchGguf, isHubGguf, type GgufHubOptions } from "./hub.ts"
import { startLlama, type Llama, type LlamaModel } from "./llama-cpp.ts"
import { checkGenerates, ggufTokenizer, NO_PREFIX_SPACE } from "./tokenizer.ts"

export type { GgufBackend }

export interface GgufOptions extends GgufHubOptions {
  /** In tokens: 8,192 by default, and never more than the model was trained for. */
  contextLength?: number
  /** Half of the cores by default. */
  threads?: number
  /** False keeps the model on the CPU. By default, a GPU takes as many layers as fit. */
  gpu?: boolean
  onProgress?: (progress: CpuProgress) => void
}

/** A stop takes effect between batches, so the CPU's are smaller. */
const BATCH_TOKENS = { cpu: 128, gpu: 512 }
const LOG_DELAY_MS = 100

/** Loads a GGUF file by its path, or from huggingface.co by a name such as `Qwen/Qwen3-1.7B-GGUF:Q8_0`. */
export async function loadGguf(source: string, options: GgufOptions = {}): Promise<GgufBackend> {
  const { signal, gpu = true, threads = Math.ceil(availableParallelism() / 2), onProgress } = options
  checkCounts({ contextLength: options.contextLength, threads })
  const { path, metadata } = await open(source, options)
  const llama = await startLlama()
  let model: LlamaModel | undefined
  const reasons = collectErrors(llama)
  try {
    const contextLength = Math.min(options.contextLength ?? DEFAULT_CONTEXT, trainedLength(metadata))
    model = await llama.loadModel({
      modelPath: path,
      metadataOverrides: NO_PREFIX_SPACE,
      gpuLayers: gpu && llama.gpu ? { fitContext: { contextSize: contextLength } } : 0,
      // Without all of a sliding window's cache, a rollback would mean a reread.
      defaultContextSwaFullCache: true,
      loadSignal: signal,
      onLoadProgress: onProgress && ((share: number) => onProgress({ phase: "prepare", loaded: share, total: 1 })),
    })
    const batchSize = Math.min(contextLength, BATCH_TOKENS[model.gpuLayers > 0 ? "gpu" : "cpu"])
    const context = await model.createContext({ contextSize: contextLength, batchSize, threads, createSignal: signal })
    return new GgufBackend(model, context, ggufTokenizer(metadata, model), contextLength)
  } catch (cause) {
    await model?.dispose()
    throwIfAborted(signal)
    // The log comes from another thread, and may trail the failure.
    await setTimeout(LOG_DELAY_MS)
    throw new EspalierError("model", `llama.cpp could not load ${path}: ${reasons[0] ?? messageOf(cause)}`, { cause })
  }
}

/** The model's first file and its metadata, once every file is found to be sound. */
async function open(source: string, options: GgufOptions): Promise<{ path: string; metadata: GgufMetadata }> {
  throwIfAborted(options.signal)
  if (isWebAddress(source)) {
    throw new EspalierError("model", `${source} is an address. Download the file, or name it as owner/name:Q4_K_M.`)
  }
  if (isHubGguf(source)) {
    // Gigabytes are not downloaded for a model that nothing here can run.
    await startLlama()
    source = await fetchGguf(source, options)
  }
  const paths = partsOf(source)
  const [metadata] = paths.map(readHeader)
  checkGenerates(source, metadata)
  return { path: paths[0], metadata }
}

function trainedLength(metadata: GgufMetadata): number {
  return Number(metadata.get(`${String(metadata.get("general.architecture"))}.context_length`)) || Infinity
}

/** llama.cpp says only in its log why a file does not load. */
function collectErrors(llama: Llama): string[] {
  const errors: string[] = []
  llama.logger = (_level, message) => {
    if (errors.length < 10) errors.push(message.replace(/^\w+: /, "").trim())
  }
  return errors
}
