// The models of one run of a cell: loads them, asks them, and keeps what the run's record needs to know of that.
import { EspalierError, untilAborted } from "../errors.ts"
import type { CellCall } from "../notebook/calls.ts"
import { invoke, type Invocation, type Runner, type RunOptions } from "../program/runner.ts"
import type { Appended, TokenDelta } from "../program/trace.ts"
import { isWorthKeeping, type EvaluationCache } from "./evaluation-cache.ts"
import type { LoadedModel, WorkspaceHost } from "./host.ts"

/** How long a stopped call waits for its answer. A pass of the model may take longer, and the cell must not. */
const STOP_GRACE_MS = 200
/** Beside the notebook's own. On a server, each has a budget. */
export const MAX_MODELS = 16

export type ModelCall = Invocation<keyof Runner> & Pick<CellCall, "model">

/** Where an evaluation's answers are kept. */
export interface AnswerSource {
  cache?: EvaluationCache
  /** False if the cache is only to be written. */
  reuses: boolean
  onReuse?: () => void
}

export class RunModels {
  /** The wait for models, which is left out of the run's time. */
  waitedMs = 0
  /** Why each model that has failed to load did so, first to last. */
  readonly loadFailures: unknown[] = []
  hasAnswered = false
  readonly #host: WorkspaceHost
  readonly #onOwnAnswer: (name: string) => void
  readonly #runners = new WeakMap<LoadedModel, Runner>()
  readonly #names = new Set<string>()
  #waitedUntil = 0

  /** `onOwnAnswer` hears the name of the notebook's model whenever that answers. */
  constructor(host: WorkspaceHost, onOwnAnswer: (name: string) => void) {
    this.#host = host
    this.#onOwnAnswer = onOwnAnswer
  }

  async ask(call: ModelCall, { signal, onTokens }: RunOptions, source?: AnswerSource): Promise<unknown> {
    const loaded = await this.load(call.model, signal)
    let isOpen = true
    const noteAnswer = (): void => {
      this.hasAnswered = true
      if (call.model === undefined) this.#onOwnAnswer(loaded.name)
    }
    const hear = (delta: TokenDelta): void => {
      if (!isOpen) return
      noteAnswer()
      onTokens?.(delta)
    }
    try {
      const answer = this.#answer(loaded, call, { signal, onTokens: hear }, source)
      const result = await untilAborted(answer, signal, STOP_GRACE_MS)
      noteAnswer()
      return result
    } finally {
      isOpen = false
    }
  }

  async load(name: string | undefined, signal: AbortSignal | undefined): Promise<LoadedModel> {
    if (name !== undefined && !this.#names.has(name) && this.#names.size === MAX_MODELS) {
      throw new EspalierError("limit", `A cell may load ${MAX_MODELS} models at most.`)
    }
    if (name !== undefined) this.#names.add(name)
    const from = Date.now()
    try {
      return await this.#host.loadModel(name, signal)
    } catch (error) {
      this.loadFailures.push(error)
      throw error
    } finally {
      // Forks wait side by side.
      this.waitedMs += Date.now() - Math.max(from, this.#waitedUntil)
      this.#waitedUntil = Date.now()
    }
  }

  async #answer(loaded: LoadedModel, call: ModelCall, options: RunOptions, source?: AnswerSource): Promise<unknown> {
    const { fingerprint } = loaded
    const entry =
      fingerprint !== undefined && isWorthKeeping(call) ? source?.cache?.answer(fingerprint, call) : undefined
    const kept = entry && source?.reuses ? await entry.read() : undefined
    if (kept !== undefined) {
      source?.onReuse?.()
      const { retract, tokens } = kept as Appended
      if (call.method === "append") options.onTokens?.({ retract, tokens })
      return kept
    }
    if (!this.#runners.has(loaded)) this.#runners.set(loaded, loaded.runner())
    const answer = await invoke(this.#runners.get(loaded)!, call, options)
    await entry?.write(answer)
    return answer
  }
}
