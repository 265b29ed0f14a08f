// What evaluations keep between runs: the model's answers, and each evaluation's last scores.
// A row's own code always runs again. Only a request that is the same in full, to the same model, gets an old answer.
import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"
import * as v from "valibot"
import { gridScores, type GridScores } from "../evaluation/changes.ts"
import { isOnlyText } from "../grammar/nodes.ts"
import { RUNNER_CALLS, type AppendRequest, type Invocation, type Runner } from "../program/runner.ts"
import type { EvaluationStore } from "./host.ts"

/** Part of every key. It goes up when an entry's form changes, or a request would get another answer. */
const CACHE_VERSION = 1
/** An entry lasts for the period in which it is written, and the next. */
export const PERIOD_MS = 14 * 24 * 3_600_000

type RunnerCall = Invocation<keyof Runner>

/** Whether the call takes the model's work. Fixed text is only tokenized. */
export function isWorthKeeping({ method, request }: RunnerCall): boolean {
  return method === "append" ? !isOnlyText((request as AppendRequest).grammar) : request !== undefined
}

/** Never rejects: an entry that cannot be read is missing, and work goes on without one that cannot be written. */
export class EvaluationCache {
  readonly #store: EvaluationStore
  readonly #period: number

  constructor(store: EvaluationStore, now = Date.now()) {
    this.#store = store
    this.#period = Math.floor(now / PERIOD_MS)
  }

  answer(model: string, call: RunnerCall): CacheSlot<unknown> {
    return this.#entry<unknown>([model, call.method, withoutIdleSeed(call)], RUNNER_CALLS[call.method].result)
  }

  scores(evaluation: string): CacheSlot<GridScores> {
    return this.#entry(evaluation, gridScores)
  }

  deleteExpired(): Promise<void> {
    return this.#store.deleteBefore(this.#period - 1).catch(() => {})
  }

  #entry<Value>(subject: unknown, schema: v.GenericSchema<unknown, Value>): CacheSlot<Value> {
    const [store, period] = [this.#store, this.#period]
    const key = bytesToHex(sha256(utf8ToBytes(JSON.stringify([CACHE_VERSION, subject]))))
    async function read(): Promise<Value | undefined> {
      const bytes = (await store.get(period, key)) ?? (await store.get(period - 1, key))
      return bytes && v.parse(schema, await pipe(bytes, new DecompressionStream("gzip")).json())
    }
    async function write(value: Value): Promise<void> {
      const bytes = await pipe(JSON.stringify(value), new CompressionStream("gzip")).arrayBuffer()
      await store.set(period, key, new Uint8Array(bytes))
    }
    return { read: () => read().catch(() => undefined), write: (value) => write(value).catch(() => {}) }
  }
}

export interface CacheSlot<Value> {
  read(): Promise<Value | undefined>
  write(value: Value): Promise<void>
}

/** Every append has a seed, but without a temperature its answer does not depend on it. */
function withoutIdleSeed({ method, request }: RunnerCall): unknown {
  if (method !== "append") return request
  const { sampling: _, ...rest } = request as AppendRequest
  return JSON.stringify(request).includes('"temperature":') ? request : rest
}

function pipe(content: BlobPart, through: GenericTransformStream): Response {
  return new Response(new Blob([content]).stream().pipeThrough(through))
}
