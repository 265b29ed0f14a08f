// WebLLM's models, known without loading WebLLM. catalog.test.ts keeps builds.json true to the pinned version.
import BUILDS from "./builds.json" with { type: "json" }

export interface GpuModel {
  /** Without the build's suffix: "Qwen3-1.7B". */
  name: string
  /** A model has a build that computes in 16 bits, one that computes in 32, or both. */
  f16?: Build
  f32?: Build
  /** Known for the short list, from the number of weights. Both builds are of one size. */
  downloadBytes?: number
  note?: string
}

export interface Build {
  /** WebLLM's id: "Qwen3-1.7B-q4f16_1-MLC". */
  id: string
  /** GPU memory by WebLLM's account, at a context of 4,096 tokens or the model's own if that is less. */
  memoryBytes: number
}

export const DEFAULT_GPU_MODEL = "Qwen3-1.7B"
/** For adapters on which WebLLM binds 128 MiB at most: the default's embedding table alone is 148 MiB. */
export const SMALL_GPU_MODEL = "Qwen3-0.6B"

/** Four bits a weight, and a 16-bit scale for every 32 of them. */
const BYTES_PER_WEIGHT = 4.5 / 8

const SHORT_LIST: [name: string, weights: number, note: string][] = [
  ["Qwen3-1.7B", 1.72e9, "A good balance of size and sense. Can think first."],
  ["Qwen3-4B", 4.02e9, "The largest here, for a GPU with room."],
  ["Qwen3-0.6B", 0.6e9, "Small and quick. Can think first."],
  ["Llama-3.2-3B-Instruct", 3.21e9, "Meta's, under the Llama licence."],
  ["Llama-3.2-1B-Instruct", 1.24e9, "Light on GPU memory, under the Llama licence."],
  ["SmolLM2-360M-Instruct", 0.36e9, "The smallest download, for simple choices."],
]

export const RECOMMENDED_GPU_MODELS: readonly GpuModel[] = SHORT_LIST.map(([name, weights, note]) => ({
  ...modelNamed(name),
  downloadBytes: weights * BYTES_PER_WEIGHT,
  note,
}))

export const OTHER_GPU_MODELS: readonly GpuModel[] = Object.keys(BUILDS)
  .filter((name) => !SHORT_LIST.some(([listed]) => listed === name))
  .map(modelNamed)

/** By its name, or by the id of one of its builds. */
export function findGpuModel(nameOrId: string): GpuModel | undefined {
  return [...RECOMMENDED_GPU_MODELS, ...OTHER_GPU_MODELS].find(({ name, f16, f32 }) =>
    [name, f16?.id, f32?.id].includes(nameOrId),
  )
}

/** Most 16-bit builds do not declare that they need `shader-f16`, so the choice has to be ours. */
export function buildOf(model: GpuModel, useF16: boolean): Build | undefined {
  return (useF16 ? model.f16 : undefined) ?? model.f32
}

/** Where a build's weights are published. */
export function hubNameOf(id: string): string {
  return `mlc-ai/${id}`
}

function modelNamed(name: string): GpuModel {
  const model: GpuModel = { name }
  for (const [quantization, megabytes] of Object.entries(BUILDS[name as keyof typeof BUILDS])) {
    const build = { id: `${name}-${quantization}-MLC`, memoryBytes: megabytes * 2 ** 20 }
    model[quantization.includes("f16") ? "f16" : "f32"] = build
  }
  return model
}
