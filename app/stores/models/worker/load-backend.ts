import type { Backend } from "../../../../engine/models/backend.ts"
import { browserCache } from "../../../../engine/models/hub/cache.ts"
import type { LoadPlan } from "../selection.ts"
import type { Loaded, Progress } from "./protocol.ts"

interface Listeners {
  onProgress: (progress: Progress) => void
  onBroken: (error: unknown) => void
}

/** Each back end's runtime is several megabytes, and is fetched only when a model needs it. */
export async function loadBackend(
  plan: LoadPlan,
  { onProgress, onBroken }: Listeners,
): Promise<{ backend: Backend } & Omit<Loaded, "contextLength">> {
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
  return { backend, detail, warning: backend.warning }
}
