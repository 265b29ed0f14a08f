// The models of one run of a cell: loads them, asks them, and keeps what the run's record needs to know of that.
import { EspalierError, untilAborted } from "../errors.ts"
import type { CellCall } from "../notebook/calls.ts"
import { invoke, type Invocation, type Runner, type RunOptions } from "../program/runner.ts"
import type { Appended, TokenDelta } from "../program/trace.ts"
import { isWorthKeeping, type EvaluationCache } from "./evaluation-cache.ts"
import type { LoadedModel, WorkspaceHost } from "./host.ts"

/** How long a stopped call waits for its answer. A pass of the model may take longer, and the cell must not. */
const STOP_GRACE_MS = 200
/** On a server, each has a budget. */
const MAX_MODELS = 16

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
  /** Each time that a model did not load, or another had taken its place. */
  readonly loadFailures: unknown[] = []
  hasAnswered = false
  readonly #host: WorkspaceHost
  readonly #onOwnAnswer: (name: string) => void
  readonly #runners = new WeakMap<LoadedModel, Runner>()
  /** What each name that was asked for has stood for. */
  readonly #names = new Map<string | undefined, string | undefined>()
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
    if (!this.#names.has(name)) {
      if (this.#names.size === MAX_MODELS)
        throw new EspalierError("limit", `A cell may use ${MAX_MODELS} models at most.`)
      this.#names.set(name, undefined)
    }
    const from = Date.now()
    try {
      const loaded = await this.#host.loadModel(name, signal)
      if ((this.#names.get(name) ?? loaded.name) !== loaded.name) {
        throw new EspalierError("model", "The model changed during this run. Run again to use the new one.")
      }
      this.#names.set(name, loaded.name)
      return loaded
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
