// Holds one model with its decoder, and nothing else that matters: the page may end it at any time.
import PQueue from "p-queue"
import { EspalierError, type Backend } from "../../../../engine/index.ts"
import { OverflowError } from "../../../../engine/models/index.ts"
import { checkCall, invoke, localRunner, messageOf, Responder } from "../../../../engine/workspace/index.ts"
import type { LoadPlan } from "../selection.ts"
import type { ModelWorker } from "./client.ts"
import { loadBackend } from "./load-backend.ts"
import { WORKER_CALLS, type FromWorker, type Loaded } from "./protocol.ts"

/** Loading adds the runner's functions. */
const functions = { load } as ModelWorker
/** A run and a test of the machine share one back end, whose calls must not overlap. */
const calls = new PQueue({ concurrency: 1 })
const responder = new Responder(
  (call, options) => calls.add(() => invoke(functions, checkCall(WORKER_CALLS, call), options)),
  send,
)
/** Why the model can run no more. */
let breakage: string | undefined

addEventListener("message", ({ data }) => void responder.receive(data).then(reportBreakage))

// Locks are missing on plain HTTP, and refused where storage is blocked.
const lock = `espalier-model-worker-${Math.random()}`
navigator.locks?.request(lock, () => new Promise(() => send({ type: "alive", lock }))).catch(() => {})

async function load(plan: LoadPlan): Promise<Loaded> {
  const { backend, testMachine, ...about } = await loadBackend(plan, {
    onProgress: (progress) => send({ type: "progress", progress }),
    onBroken(error) {
      breakage ??= messageOf(error)
      reportBreakage()
    },
  }).catch(noteFailure)
  Object.assign(functions, localRunner(supervised(backend)))
  if (testMachine) functions.testMachine = (_, options) => testMachine(options?.signal).catch(noteFailure)
  return { ...about, contextLength: backend.contextLength }
}

/** Waits for the calls under way to fail first, so that each keeps the text that it had made. */
function reportBreakage(): void {
  if (breakage && responder.openCalls === 0) send({ type: "broken", message: breakage })
}

function supervised(backend: Backend): Backend {
  return {
    tokenizer: backend.tokenizer,
    contextLength: backend.contextLength,
    logits: (context, options) => backend.logits(context, options).catch(noteFailure),
  }
}

/** A back end that failed in itself may hold a cache that is half written. */
function noteFailure(error: unknown): never {
  if (error instanceof OverflowError && error.build32) send({ type: "overflow" })
  if (!(error instanceof EspalierError) || error.code === "model") breakage ??= messageOf(error)
  throw error
}

function send(message: FromWorker): void {
  postMessage(message)
}
