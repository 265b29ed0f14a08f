// `espalier/cpu` as Node sees it: the same back end, with folders on disk and a disk cache.
import { statSync } from "node:fs"
import { availableParallelism } from "node:os"
import { EspalierError } from "../../engine/errors.ts"
import * as cpu from "../../engine/models/cpu/index.ts"
import type { CpuBackend, CpuOptions, CpuSource, HubOptions } from "../../engine/models/cpu/index.ts"
import { defaultThreads } from "../../engine/models/cpu/runtime.ts"
import { isHubName } from "../../engine/models/hub/address.ts"
import { diskCache, diskFolder } from "./disk.ts"

export * from "../../engine/models/cpu/index.ts"
export { diskCache }

/**
 * Loads a Llama, Qwen2 or Qwen3 model to run on the CPU, from a folder's path, a name on huggingface.co or a URL.
 * Downloads are kept in ~/.cache/espalier. HF_ENDPOINT names a mirror, and HF_TOKEN opens gated models.
 */
export async function loadCpuModel(source: CpuSource, options: CpuOptions = {}): Promise<CpuBackend> {
  const threads = options.threads ?? defaultThreads(availableParallelism())
  return cpu.loadCpuModel(resolve(source), { ...withDefaults(options), threads })
}

/** How many bytes a load would download: 0 if the model is cached. Fetches no weights. */
export async function cpuDownloadSize(source: CpuSource, options: HubOptions = {}): Promise<number> {
  return cpu.cpuDownloadSize(resolve(source), withDefaults(options))
}

/** Whether the model loads without the network. Makes no request. */
export async function isCpuModelCached(source: CpuSource, options: HubOptions = {}): Promise<boolean> {
  return cpu.isCpuModelCached(resolve(source), withDefaults(options))
}

/** Removes a downloaded model from the cache. */
export async function deleteCpuModel(source: CpuSource, options: HubOptions = {}): Promise<void> {
  return cpu.deleteCpuModel(resolve(source), withDefaults(options))
}

function withDefaults<Options extends HubOptions>(options: Options): Options {
  const { cache = diskCache(), mirror = process.env.HF_ENDPOINT, token = process.env.HF_TOKEN } = options
  return { ...options, cache, mirror, token }
}

function resolve(source: CpuSource): CpuSource {
  if (typeof source !== "string" || /^https?:\/\//.test(source)) return source
  const status = statSync(source, { throwIfNoEntry: false })
  if (status?.isDirectory()) return diskFolder(source)
  if (!status && isHubName(source)) return source
  const problem = status
    ? `${source} is a file. Name the folder that holds the model's config.json and safetensors.`
    : `There is no folder ${source}, and it is not a hub name such as ${cpu.DEFAULT_CPU_MODEL}.`
  throw new EspalierError("model", problem)
}
