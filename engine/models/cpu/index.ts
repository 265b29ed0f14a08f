import type { ModelCache } from "../hub/cache.ts"
import { pickedFolder, type ModelFolder } from "../hub/folder.ts"
import { folderUrl, hubAccess } from "../hub/address.ts"
import { withRemoteFolder } from "../hub/remote-folder.ts"
import { StoredModel } from "../hub/stored-model.ts"
import { checkpointSize, openCheckpoint } from "./checkpoint.ts"
import { asModelError, buildBackend, checkCounts, type CpuBackend } from "./cpu-backend.ts"
import { loadRuntime } from "./runtime.ts"

export { browserCache, type ModelCache } from "../hub/cache.ts"
export { CPU_MODELS, DEFAULT_CPU_MODEL, type CpuModel } from "./catalog.ts"
export type { CpuBackend }

/** A name on huggingface.co, the URL of a folder that holds a config.json, or a folder's files. */
export type CpuSource = string | readonly File[] | ModelFolder

export interface HubOptions {
  /** Where downloads are kept. Without one, every load downloads. */
  cache?: ModelCache
  /** A host laid out like huggingface.co, to fetch hub names from. */
  mirror?: string
  /** Opens gated and private models. It is sent to the hub, or to the mirror that stands for it, and nowhere else. */
  token?: string
  signal?: AbortSignal
}

export interface CpuOptions extends HubOptions {
  /** In tokens: 8,192 by default, and never more than the model was trained for. */
  contextLength?: number
  /** Half of the cores by default. The first model loaded decides for all later ones. */
  threads?: number
  onProgress?: (progress: CpuProgress) => void
}

/** Bytes downloaded, and then bytes of weights made ready. */
export interface CpuProgress {
  phase: "download" | "prepare"
  loaded: number
  total: number
}

/** Loads a Llama, Qwen2 or Qwen3 model from its safetensors, to run on the CPU. */
export async function loadCpuModel(source: CpuSource, options: CpuOptions = {}): Promise<CpuBackend> {
  const { cache, mirror, token, signal, contextLength, threads, onProgress } = options
  checkCounts({ contextLength, threads })

  async function load(folder: ModelFolder, keep?: () => Promise<void>): Promise<CpuBackend> {
    const checkpoint = await openCheckpoint(folder)
    await keep?.()
    const total = checkpoint.weights.bytes
    const report = (share: number): void => onProgress?.({ phase: "prepare", loaded: Math.round(share * total), total })
    report(0)
    return buildBackend(checkpoint, await loadRuntime(threads), { contextLength, signal, onProgress: report })
  }

  try {
    if (typeof source !== "string") return await load("open" in source ? source : pickedFolder([...source]))
    const url = folderUrl(source, mirror)
    const access = { signal, hub: hubAccess(mirror, token) }
    let total: number | undefined
    let reported = -Infinity
    const onBytes = async (loaded: number): Promise<void> => {
      // The size is only for show: if it cannot be had, the download itself will say why, or succeed.
      total = Math.max(loaded, total ?? (await checkpointSize(url, access).catch(() => 0)))
      if (loaded - reported < PROGRESS_STEP_BYTES && (loaded < total || loaded === reported)) return
      onProgress?.({ phase: "download", loaded: (reported = loaded), total })
    }
    return await withRemoteFolder(url, { ...access, cache, onBytes }, load)
  } catch (error) {
    throw asModelError(error, "The model could not be loaded")
  }
}

const PROGRESS_STEP_BYTES = 500_000

/** How many bytes a load would download: 0 if the model is cached. Fetches no weights. */
export async function cpuDownloadSize(source: CpuSource, options: HubOptions = {}): Promise<number> {
  if (typeof source !== "string" || (await isCpuModelCached(source, options))) return 0
  const { mirror, token, signal } = options
  return checkpointSize(folderUrl(source, mirror), { signal, hub: hubAccess(mirror, token) })
}

/** Whether the model loads without the network. Makes no request. */
export async function isCpuModelCached(source: CpuSource, { cache, mirror }: HubOptions = {}): Promise<boolean> {
  return typeof source !== "string" || (await StoredModel.find(folderUrl(source, mirror), cache)) !== undefined
}

/** Removes a downloaded model from the cache. */
export async function deleteCpuModel(source: CpuSource, { cache, mirror }: HubOptions = {}): Promise<void> {
  if (typeof source === "string") await cache?.delete(folderUrl(source, mirror))
}
