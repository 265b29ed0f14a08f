// The life of each loaded model: ask, download, load, and let go when it fails or another is chosen.
import { EspalierError } from "../../../engine/index.ts"
import type { MachineReport } from "../../../engine/models/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import {
  Declined,
  modelsInTurn,
  throwIfAborted,
  untilAborted,
  type LoadedModel,
  type ModelName,
} from "../../../engine/workspace/index.ts"
import { toast } from "../../ui/toast.tsx"
import { deleteDownload, downloadUrl, isStored, withStoredCopy } from "./downloads.ts"
import { selectByName, type Plan, type Selection } from "./selection.ts"
import { changeSettings, currentSelection, useModels, type ModelStatus } from "./store.ts"
import { startModelWorker } from "./worker/client.ts"
import type { LoadingProgress } from "./worker/protocol.ts"

export interface PageModel extends LoadedModel {
  /** Only a model on the GPU has it. */
  testMachine?(signal: AbortSignal): Promise<MachineReport>
}

interface ModelSession {
  selection: Selection
  status: ModelStatus
  /** Aborted with the error that its callers get. */
  end: AbortController
  model: Promise<PageModel>
  /** How many runs wait for it to load. */
  waiting: number
}

const NOT_STORED = "This browser's storage is full or blocked, so the model will have to be downloaded again next time."
/** In gigabytes, where the browser does not say. */
const ASSUMED_MEMORY = 4

const sessions = new Map<ModelName, ModelSession>()
/** A new download waits until the remains of the last are gone. */
let tidying: Promise<void> | undefined

useModels.subscribe(({ selection }, before) => {
  if (before.selection && selection?.plan !== before.selection.plan) {
    unloadModel("The model or its settings changed during this run. Run again to use the new ones.")
  }
})

const loadInTurn = modelsInTurn({
  load: joinSession,
  unload: (name) => endSession(name, "The model was unloaded to make room for another."),
  fitsBeside(name, others) {
    const { deviceMemory = ASSUMED_MEMORY } = navigator as { deviceMemory?: number }
    const all = [selectionOf(name), ...others.flatMap((other) => sessions.get(other)?.selection ?? [])]
    const bytes = all.reduce(
      (sum, { place, memoryBytes = Infinity }) => sum + (place === "Server" ? 0 : memoryBytes),
      0,
    )
    return all.length === 1 || bytes <= (deviceMemory * 1e9) / 2
  },
})

/** The chosen model, or another by name. A download is asked about first. */
export async function loadModel(signal?: AbortSignal, name?: string): Promise<PageModel> {
  const chosen = await currentSelection()
  return loadInTurn(name === chosen.name ? undefined : name, signal)
}

/** Frees every model. Whatever is running on one fails with `message`, and the next run loads it again. */
export function unloadModel(message: string): void {
  for (const name of new Set([undefined, ...sessions.keys()])) endSession(name, message)
}

/** Deletes a stored model, and lets go of it first if it is in use. */
export async function removeModel(url: string): Promise<void> {
  for (const [name, { selection }] of sessions) {
    if (downloadUrl(await withStoredCopy(selection.plan)) !== url) continue
    endSession(name, "The model was removed during this run. Run again to download it, or choose another.")
  }
  await deleteDownload(url)
}

function selectionOf(name: ModelName): Selection {
  const { selection, gpu, settings } = useModels.getState()
  const found = name === undefined ? selection : selectByName(name, selection!, { gpu: gpu!, settings })
  if (found) return found
  const choices = "Name a model of the hub, as owner/name, or with WebGPU one of WebLLM's list."
  throw new EspalierError("model", `${JSON.stringify(name)} cannot be loaded here. ${choices}`)
}

async function joinSession(name: ModelName, signal?: AbortSignal): Promise<PageModel> {
  throwIfAborted(signal)
  const joined = sessions.get(name) ?? startSession(name, selectionOf(name))
  joined.waiting++
  try {
    return await untilAborted(joined.model, signal)
  } finally {
    // Stop also calls off a question or a download. A model that is already here goes on loading.
    const isAbandoned = --joined.waiting === 0 && signal?.aborted && sessions.get(name) === joined
    if (isAbandoned && isFetching(joined.status)) endSession(name, "Stopped.")
  }
}

function endSession(name: ModelName, message: string, status: ModelStatus = { phase: "idle" }): void {
  sessions.get(name)?.end.abort(new EspalierError("model", message))
  sessions.delete(name)
  showStatus(name, status)
}

function showStatus(name: ModelName, status: ModelStatus): void {
  const session = sessions.get(name)
  if (session) session.status = status
  const others = [...sessions].flatMap(([key, each]) => (key === undefined ? [] : { ...each }))
  useModels.setState(name === undefined ? { status } : { others })
}

function startSession(name: ModelName, selection: Selection): ModelSession {
  const { plan } = selection
  const end = new AbortController()
  const { signal } = end
  const show = (status: ModelStatus): void => {
    if (!signal.aborted) showStatus(name, status)
  }
  const fail = (message: string): void => {
    if (!signal.aborted) endSession(name, message, { phase: "failed", message })
  }
  const decline = (message: string): void => {
    end.abort(new Declined(message))
    endSession(name, message)
  }
  const cancel = (): void => decline("Loading the model was cancelled. Run again to start over.")

  async function load(): Promise<PageModel> {
    if (plan.kind === "server") {
      const served = await (await import("./server-model.ts")).connectModel(plan, signal)
      show({ phase: "ready", ...served.loaded })
      return { ...served, name: selection.name }
    }
    await tidying
    const stored = await withStoredCopy(plan)
    const url = downloadUrl(stored)
    let expectsDownload = url !== undefined && !(await isStored(url))
    if (expectsDownload) {
      const download = await new Promise<boolean>((answer) => show({ phase: "asking", url: url!, answer }))
      if (!download) decline("The model was not downloaded. Run again to be asked again, or choose another.")
      // From here on, a host that never answers counts as a stalled download.
      show({ phase: "loading", progress: { phase: "download", loaded: 0, total: 0 }, cancel })
    }
    signal.throwIfAborted()

    function onProgress(progress: LoadingProgress): void {
      if (progress.phase === "download" && !expectsDownload) {
        toast("The stored copy of the model was damaged, so it is being downloaded again.", { tone: "warning" })
        expectsDownload = true
      }
      show({ phase: "loading", progress, cancel })
    }
    const worker = startModelWorker({ signal, onProgress, onOverflow: offer32Bits, onBroken: fail })
    if (url) signal.addEventListener("abort", () => void (tidying = discardUnfinished(url)))
    const loaded = await worker.load(stored)
    show({ phase: "ready", ...loaded })
    if (loaded.warning) toast(loaded.warning, { tone: "warning", sticky: true })
    if (url && !(await isStored(url)) && !signal.aborted) toast(NOT_STORED, { tone: "warning", sticky: true })
    const testMachine: PageModel["testMachine"] = (stop) => worker.testMachine(undefined, { signal: stop })
    return {
      name: selection.name,
      fingerprint: fingerprintOf(stored),
      runner: () => worker,
      ...(plan.kind === "webllm" && { testMachine }),
    }
  }

  const model = new Promise<PageModel>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason))
    load().then(resolve, (error) => fail(messageOf(error)))
  })
  const session: ModelSession = { selection, status: { phase: "loading", cancel }, end, model, waiting: 0 }
  sessions.set(name, session)
  show(session.status)
  return session
}

function offer32Bits(): void {
  const action = { label: "Use the 32-bit build", run: (): void => changeSettings({ always32Bit: true }) }
  toast("This model overflowed in 16 bits. Its 32-bit build has more range, and is a separate download.", {
    tone: "warning",
    sticky: true,
    action,
  })
}

/** A worker that is ended halfway cannot clear up after itself. */
async function discardUnfinished(url: string): Promise<void> {
  if (!(await isStored(url))) await deleteDownload(url).catch(() => {})
}

/** A picked folder's files stand for themselves by name, size and date. */
function fingerprintOf(plan: Plan): string {
  return JSON.stringify(plan, (_, value) =>
    value instanceof File ? [value.name, value.size, value.lastModified] : value,
  )
}

function isFetching(status: ModelStatus): boolean {
  return status.phase === "asking" || (status.phase === "loading" && status.progress?.phase !== "prepare")
}
