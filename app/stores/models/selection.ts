// Which model the page runs, on which back end, and why.
import {
  buildOf,
  CPU_MODELS,
  DEFAULT_CPU_MODEL,
  DEFAULT_GPU_MODEL,
  findGpuModel,
  isHubName,
  SMALL_GPU_MODEL,
} from "../../../engine/models/index.ts"
import type { GpuSupport } from "./gpu-support.ts"
import type { ModelChoice, ModelSettings, ServerAccess } from "./settings.ts"

/** All that it takes to load a model. With a `library`, `id` is the hub name or address of one's own weights. */
export type LoadPlan = { contextLength: number; mirror?: string } & (
  { kind: "webllm"; id: string; library?: string; libraryMirror?: string } | { kind: "cpu"; source: string | File[] }
)

export type Plan = LoadPlan | ({ kind: "server" } & ServerAccess)

export interface Selection {
  /** What a notebook's header or a recording calls it. Never an address. */
  name: string
  /** The name without its owner. */
  title: string
  place: "GPU" | "CPU" | "Server"
  /** Why this model, in this place: whole sentences. */
  reason: string
  downloadBytes?: number
  memoryBytes?: number
  plan: Plan
}

export interface Circumstances {
  settings: ModelSettings
  gpu: GpuSupport
  /** From the open notebook's header. */
  suggestion?: string
  folder?: Folder
}

export interface Folder {
  name: string
  files: File[]
}

const SOFTWARE = "This browser's WebGPU runs in software, far too slowly for a real model"

/** The user's own choice comes first, then the notebook's suggestion, then the default for this machine. */
export function selectModel(circumstances: Circumstances): Selection {
  const { settings, gpu, suggestion, folder } = circumstances
  if (folder) return onCpu(folder.name, folder.files, settings, "You opened this folder, and it runs on the CPU.")

  const chosen = settings.choice && select(settings.choice, circumstances, "You chose this model.")
  if (chosen) return chosen
  const suggested = suggestedChoice(suggestion, gpu)
  const fitting = suggested && select(suggested, circumstances, "This notebook suggests it.")
  if (fitting) return fitting

  const passedOver = settings.choice ? `${settings.choice.name} cannot run here.` : ""
  const choice: ModelChoice = gpuObstacle(gpu)
    ? { kind: "cpu", name: DEFAULT_CPU_MODEL }
    : { kind: "webllm", name: gpu.smallBuffers ? SMALL_GPU_MODEL : DEFAULT_GPU_MODEL }
  return select(choice, circumstances, passedOver)!
}

/** For `loadModel`: on the server of the notebook's `own` model if it has one, and otherwise as a notebook may suggest. */
export function selectByName(name: string, own: Selection, circumstances: Circumstances): Selection | undefined {
  const why = "A cell of this notebook asks for it."
  if (own.plan.kind === "server") return onServer({ ...own.plan, model: name }, why)
  const choice = suggestedChoice(name, circumstances.gpu)
  return choice && select(choice, circumstances, why)
}

/** A notebook may be a stranger's, so it can name a model of WebLLM or of the hub, but never an address. */
export function suggestedChoice(name: string | undefined, gpu: GpuSupport): ModelChoice | undefined {
  if (!name) return undefined
  if (isHubName(name)) return { kind: "cpu", name }
  const model = gpuObstacle(gpu) ? undefined : findGpuModel(name)
  return model && { kind: "webllm", name: model.name }
}

/** Why the page would not choose the GPU. The user still may, if WebLLM can run at all. */
export function gpuObstacle(gpu: GpuSupport): string | undefined {
  return gpu.obstacle ?? (gpu.software ? SOFTWARE : undefined)
}

export function usesF16({ settings, gpu }: Circumstances): boolean {
  return Boolean(gpu.f16 && !settings.always32Bit)
}

function select(
  { kind, name, library }: ModelChoice,
  circumstances: Circumstances,
  why: string,
): Selection | undefined {
  const { settings, gpu } = circumstances
  if (kind === "server") return settings.server && onServer(settings.server, why)
  if (kind === "cpu") {
    const obstacle = gpuObstacle(gpu)
    const where = obstacle ? `${obstacle}, so models run on the CPU.` : "It runs on the CPU; a GPU model is faster."
    return onCpu(isHubName(name) ? name : titleOf(name), name, settings, `${why} ${where}`.trim())
  }

  if (gpu.obstacle) return undefined
  const { contextLength, mirror, libraryMirror } = settings
  if (library) {
    return {
      // Marked, so that no notebook or recording takes it for a listed model or for one on the CPU.
      name: `${isHubName(name) ? name : titleOf(name)} (own weights)`,
      title: titleOf(name),
      place: "GPU",
      reason: `${why} ${gpu.software ? `${SOFTWARE}.` : "It runs on your GPU."} Its library is ${libraryName(library)}.`,
      plan: { kind, id: name, library, contextLength, mirror, libraryMirror },
    }
  }

  const model = findGpuModel(name)
  const build = model && buildOf(model, usesF16(circumstances))
  if (!build) return undefined
  const where = gpu.software
    ? `${SOFTWARE}.`
    : `This browser has WebGPU, so it runs on your GPU, in the ${build === model.f16 ? 16 : 32}-bit build.`
  return {
    name: model.name,
    title: model.name,
    place: "GPU",
    reason: `${why} ${where}`.trim(),
    downloadBytes: model.downloadBytes,
    memoryBytes: build.memoryBytes,
    plan: { kind, id: build.id, contextLength, mirror, libraryMirror },
  }
}

function libraryName(library: string): string {
  return URL.canParse(library) ? `from ${new URL(library).host}` : `that of ${library}`
}

function onServer(server: ServerAccess, why: string): Selection {
  const name = server.model ?? "A served model"
  const reason = `${why} It runs at ${new URL(server.url).host}, so prompts are sent there.`
  return { name, title: titleOf(name), place: "Server", reason, plan: { kind: "server", ...server } }
}

function onCpu(name: string, source: string | File[], settings: ModelSettings, reason: string): Selection {
  const { contextLength, mirror } = settings
  const { downloadBytes, memoryBytes } = CPU_MODELS.find(({ id }) => id === source) ?? {}
  const plan: LoadPlan = { kind: "cpu", source, contextLength, mirror }
  return { name, title: titleOf(name), place: "CPU", reason, downloadBytes, memoryBytes, plan }
}

/** The last part of a hub name or a folder's address. */
export function titleOf(path: string): string {
  return path.replace(/(\/resolve\/[^/]+)?\/?([?#].*)?$/, "").replace(/.*\//, "")
}

/** Whether a run's model can go in a file. A server's or a folder's may look like a hub name, and is private. */
export function isPublicModel(name: string, { choice, server }: ModelSettings): boolean {
  if (choice?.kind === "server" && server?.model === name) return false
  if (choice?.kind === "cpu" && choice.name === name) return isHubName(name)
  return CPU_MODELS.some(({ id }) => id === name) || findGpuModel(name) !== undefined
}
