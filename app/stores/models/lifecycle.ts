// The life of the one loaded model: ask, download, load, and let go when it fails or another is chosen.
import { EspalierError } from "../../../engine/index.ts"
import type { MachineReport } from "../../../engine/models/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import { Declined, throwIfAborted, untilAborted, type Runner } from "../../../engine/workspace/index.ts"
import { toast } from "../../ui/toast.tsx"
import { deleteDownload, downloadUrl, isStored, withStoredCopy } from "./downloads.ts"
import type { Plan } from "./selection.ts"
import { changeSettings, currentSelection, useModels, type ModelStatus } from "./store.ts"
import { startModelWorker } from "./worker/client.ts"
import type { Progress } from "./worker/protocol.ts"

export interface PageModel {
  /** For one run. On a server, each has a budget of its own. */
  runner(): Runner
  /** Only a model on the GPU has it. */
  testMachine?(signal: AbortSignal): Promise<MachineReport>
}

interface ModelSession {
  /** Aborted with the error that its callers get. */
  end: AbortController
  model: Promise<PageModel>
  /** How many runs wait for it to load. */
  waiting: number
}

const NOT_STORED = "This browser's storage is full or blocked, so the model will have to be downloaded again next time."

let session: ModelSession | undefined
/** A new download waits until the remains of the last are gone. */
let tidying: Promise<void> | undefined

useModels.subscribe(({ selection }, before) => {
  if (before.selection && selection?.plan !== before.selection.plan) {
    unloadModel("The model or its settings changed during this run. Run again to use the new ones.")
  }
})

/** The chosen model. A download is asked about first. */
export async function loadModel(signal?: AbortSignal): Promise<PageModel> {
  await currentSelection()
  throwIfAborted(signal)
  const joined = (session ??= startSession(useModels.getState().selection!.plan))
  joined.waiting++
  try {
    return await untilAborted(joined.model, signal)
  } finally {
    // Stop also calls off a question or a download. A model that is already here goes on loading.
    if (--joined.waiting === 0 && signal?.aborted && session === joined && isFetching()) unloadModel("Stopped.")
  }
}

/** Frees the model. Whatever is running on it fails with `message`, and the next run loads it again. */
export function unloadModel(message: string, status: ModelStatus = { phase: "idle" }): void {
  session?.end.abort(new EspalierError("model", message))
  session = undefined
  useModels.setState({ status })
}

/** Deletes a stored model, and lets go of it first if it is the one in use. */
export async function removeModel(url: string): Promise<void> {
  const { selection } = useModels.getState()
  if (selection && downloadUrl(await withStoredCopy(selection.plan)) === url) {
    unloadModel("The model was removed during this run. Run again to download it, or choose another.")
  }
  await deleteDownload(url)
}

function startSession(plan: Plan): ModelSession {
  const end = new AbortController()
  const { signal } = end
  const show = (status: ModelStatus): void => {
    if (!signal.aborted) useModels.setState({ status })
  }
  const fail = (message: string): void => {
    if (!signal.aborted) unloadModel(message, { phase: "failed", message })
  }
  const decline = (message: string): void => {
    end.abort(new Declined(message))
    unloadModel(message)
  }
  const cancel = (): void => decline("Loading the model was cancelled. Run again to start over.")

  async function load(): Promise<PageModel> {
    show({ phase: "loading", cancel })
    if (plan.kind === "server") {
      const served = await (await import("./server-model.ts")).connectModel(plan, signal)
      show({ phase: "ready", ...served.loaded })
      return served
    }
    await tidying
    const stored = await withStoredCopy(plan)
    const url = downloadUrl(stored)
    let expectsDownload = url !== undefined && !(await isStored(url))
    if (expectsDownload) {
      const download = await new Promise<boolean>((answer) => show({ phase: "asking", url: url!, answer }))
      if (!download) decline("The model was not downloaded. Run again to be asked again, or choose another.")
      show({ phase: "loading", cancel })
    }
    signal.throwIfAborted()

    function onProgress(progress: Progress): void {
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
    return { runner: () => worker, ...(plan.kind === "webllm" && { testMachine }) }
  }

  const model = new Promise<PageModel>((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason))
    load().then(resolve, (error) => fail(messageOf(error)))
  })
  return { end, model, waiting: 0 }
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

function isFetching(): boolean {
  const { status } = useModels.getState()
  return status.phase === "asking" || (status.phase === "loading" && status.progress?.phase !== "prepare")
}
