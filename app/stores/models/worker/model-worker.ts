// Holds one model with its decoder, and nothing else that matters: the page may end it at any time.
import { localRunner } from "../../../../engine/decode/local-runner.ts"
import { EspalierError, messageOf } from "../../../../engine/errors.ts"
import type { Backend } from "../../../../engine/models/backend.ts"
import type { Runner } from "../../../../engine/program/runner.ts"
import { loadBackend } from "./load-backend.ts"
import { toFailure, withoutTokens, type Call, type FromWorker, type ToWorker } from "./protocol.ts"

const calls = new Map<number, AbortController>()
let runner: Runner
/** Why the model can run no more. */
let breakage: string | undefined

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if (data.method === "abort") calls.get(data.id)?.abort()
  else void answer(data.id, data)
})

// Locks are missing on plain HTTP, and refused where storage is blocked.
const lock = `espalier-model-worker-${Math.random()}`
navigator.locks?.request(lock, () => new Promise(() => send({ type: "alive", lock }))).catch(() => {})

async function answer(id: number, call: Call): Promise<void> {
  const controller = new AbortController()
  calls.set(id, controller)
  try {
    send({ type: "result", id, value: await perform(id, call, controller.signal) })
  } catch (error) {
    send({ type: "failure", id, failure: toFailure(error) })
  }
  calls.delete(id)
  reportBreakage()
}

async function perform(id: number, call: Call, signal: AbortSignal): Promise<unknown> {
  switch (call.method) {
    case "load": {
      const { backend, ...about } = await loadBackend(call.plan, {
        onProgress: (progress) => send({ type: "progress", progress }),
        onBroken(error) {
          breakage ??= messageOf(error)
          reportBreakage()
        },
      })
      runner = localRunner(supervised(backend))
      return { ...about, contextLength: backend.contextLength }
    }
    case "append":
      return withoutTokens(
        await runner.append(call.request, { signal, onTokens: (delta) => send({ type: "tokens", id, delta }) }),
      )
    case "score":
      return runner.score(call.request, { signal })
  }
}

/** Waits for the calls under way to fail first, so that each keeps the text that it had made. */
function reportBreakage(): void {
  if (breakage && calls.size === 0) send({ type: "broken", message: breakage })
}

/** A back end that failed in itself may hold a cache that is half written. */
function supervised(backend: Backend): Backend {
  return {
    tokenizer: backend.tokenizer,
    contextLength: backend.contextLength,
    async logits(context, options) {
      try {
        return await backend.logits(context, options)
      } catch (error) {
        if (!(error instanceof EspalierError) || error.code === "model") breakage ??= messageOf(error)
        throw error
      }
    },
  }
}

function send(message: FromWorker): void {
  postMessage(message)
}
