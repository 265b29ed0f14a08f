import { EspalierError, type Backend } from "../../../../engine/index.ts"
import {
  browserCache,
  isWebAddress,
  testMachine,
  UnreachableError,
  type MachineReport,
} from "../../../../engine/models/index.ts"
import type { LoadPlan } from "../selection.ts"
import type { Loaded, LoadingProgress } from "./protocol.ts"

interface Listeners {
  onProgress: (progress: LoadingProgress) => void
  onBroken: (error: unknown) => void
}

export interface LoadedBackend extends Omit<Loaded, "contextLength"> {
  backend: Backend
  /** Only on the GPU. */
  testMachine?: (signal?: AbortSignal) => Promise<MachineReport>
}

const TRY_MIRROR = 'If that host is blocked, set a mirror in the Models dialog, under "Context length and mirrors".'

export async function loadBackend(plan: LoadPlan, listeners: Listeners): Promise<LoadedBackend> {
  try {
    return await load(plan, listeners)
  } catch (error) {
    // The engine does not know of the page's settings.
    if (!(error instanceof UnreachableError && hasMirror(plan))) throw error
    throw new EspalierError("model", `${error.message} ${TRY_MIRROR}`, { cause: error })
  }
}

/** Each back end's runtime is several megabytes, and is fetched only when a model needs it. */
async function load(plan: LoadPlan, { onProgress, onBroken }: Listeners): Promise<LoadedBackend> {
  const options = { ...plan, cache: browserCache(), onProgress }
  if (plan.kind === "cpu") {
    const { loadCpuModel } = await import("../../../../engine/models/cpu/index.ts")
    const backend = await loadCpuModel(plan.source, options)
    return { backend, detail: `It uses ${backend.threads === 1 ? "one thread" : `${backend.threads} threads`}.` }
  }
  const { loadWebLlm } = await import("../../../../engine/models/webllm/index.ts")
  const backend = await loadWebLlm(plan.id, options)
  backend.failed.addEventListener("abort", () => onBroken(backend.failed.reason))
  const detail = backend.rollsBack
    ? "A fork reads only the tokens that changed."
    : "It cannot roll its cache back, so a fork reads its whole context again."
  return { backend, detail, warning: backend.warning, testMachine: (signal) => testMachine(backend, { signal }) }
}

/** No mirror stands in for a folder's own address. */
function hasMirror(plan: LoadPlan): boolean {
  const source = plan.kind === "cpu" ? plan.source : plan.id
  return typeof source === "string" && !isWebAddress(source)
}
