import { EspalierError } from "../../errors.ts"
import type { ModelCache } from "../hub/cache.ts"
import { withRemoteFolder } from "../hub/remote-folder.ts"
import { startBackend, type WebLlmBackend } from "./gpu-backend.ts"
import { openModelFiles } from "./model-files.ts"
import { resolveSource, type SourceOptions } from "./model-source.ts"

export type { GpuFacts, WebLlmBackend } from "./gpu-backend.ts"
export { OverflowError } from "./overflow.ts"

export interface WebLlmOptions extends SourceOptions {
  /** In tokens: 4,096 by default, 256 at least, and never more than the model was built for. */
  contextLength?: number
  cache?: ModelCache
  /** Bytes downloaded, and then bytes handed to the GPU. `total` is 0 until it is known. */
  onProgress?: (progress: { phase: "download" | "prepare"; loaded: number; total: number }) => void
}

const DEFAULT_CONTEXT = 4096
/** The check at load needs room, and past its window WebLLM's runtime aborts. */
const MIN_CONTEXT = 256
const PROGRESS_STEP_BYTES = 500_000

/**
 * Loads one of WebLLM's prebuilt models by its id, or MLC weights by hub name or address with `options.library`.
 * It takes a worker to itself: it wraps some of the worker's globals, and ending the worker is what cancels it and
 * frees the GPU.
 */
export async function loadWebLlm(model: string, options: WebLlmOptions = {}): Promise<WebLlmBackend> {
  const { contextLength = DEFAULT_CONTEXT, cache, onProgress } = options
  if (!(Number.isInteger(contextLength) && contextLength >= MIN_CONTEXT)) {
    throw new EspalierError("invalid-argument", `contextLength must be a whole number from ${MIN_CONTEXT} up.`)
  }
  const source = resolveSource(model, options)
  // With no adapter at all, WebLLM will say so.
  const adapter = await globalThis.navigator?.gpu?.requestAdapter({ powerPreference: "high-performance" })
  const hasF16 = adapter?.features.has("shader-f16") ?? true

  let [downloaded, reported, total] = [0, -Infinity, 0]
  const onBytes = (loaded: number): void => {
    downloaded = loaded
    if (loaded - reported < PROGRESS_STEP_BYTES) return
    onProgress?.({ phase: "download", loaded: (reported = loaded), total })
  }
  return withRemoteFolder(source.url, { cache, onBytes }, async (folder, keep) => {
    const files = await openModelFiles(folder, source, { hasF16, onWeights: (bytes) => (total = downloaded + bytes) })
    await keep()
    const onLoaded = (loaded: number): void => onProgress?.({ phase: "prepare", loaded, total: files.weightBytes })
    return startBackend(model, files, { contextLength, onLoaded })
  })
}
