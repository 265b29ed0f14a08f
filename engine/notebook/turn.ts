// One run of one cell, as the cell's own functions see it: its calls to the host, its inputs and its loose ends.
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"
import type { Link } from "../program/link.ts"
import { AppendError, type RunOptions } from "../program/runner.ts"
import { Seeds } from "../program/seeds.ts"
import type { CellEvent, OutputOf } from "../run/record.ts"
import type { CellCall } from "./calls.ts"
import { CellGrammars } from "./cell-grammars.ts"
import type { CellCode } from "./notebook.ts"
import { Reporter, type ReporterOptions } from "./reporter.ts"

export const MAX_INPUTS = 200

/** A cell above whose variables cannot be had. */
export interface UnrunCell extends CellCode {
  /** Completes "a cell above that". By default, "has not run". */
  why?: string
}

/** A cell to run. It is plain JSON, so that it can cross a port. */
export interface KernelJob {
  runId: string
  cell: CellCode
  /** For each cell above, the id of a run that the kernel holds, or else the cell. */
  above: (string | UnrunCell)[]
  /** By name, in any type: `input` coerces them. */
  inputs: Record<string, unknown>
  seed: number
  /** That of the notebook's own model. */
  modelName?: string
}

/** The world as one run of a cell sees it. */
export interface KernelHost {
  signal: AbortSignal
  call(call: CellCall, options: RunOptions): Promise<unknown>
  onEvent(event: CellEvent): void
}

interface OpenEvaluation {
  index: number
  seeds: Seeds
  isTraced: boolean
}

export class Turn {
  readonly job: KernelJob
  readonly reporter: Reporter
  readonly grammars: CellGrammars = new CellGrammars()
  /** Errors that nothing has caught, each under the promise that it rejected, if any. */
  readonly uncaught = new Map<unknown, unknown>()
  /** The cell's own code has returned, and only what it did not await is left. */
  hasReturned = false
  readonly #host: KernelHost
  readonly #seeds: Seeds
  #evaluations: OpenEvaluation[] = []
  readonly #untraced: boolean
  readonly #ended = new AbortController()
  readonly #calls = new Set<Promise<unknown>>()
  readonly #fields = new Set<string>()

  constructor(job: KernelJob, host: KernelHost, options: Omit<ReporterOptions, "runId" | "above" | "emit">) {
    this.job = job
    this.reporter = new Reporter({
      ...options,
      runId: job.runId,
      above: job.above,
      emit: (event) => host.onEvent(event),
    })
    this.#seeds = new Seeds(job.seed)
    this.#host = host
    this.#untraced = options.untraced ?? false
    if (host.signal.aborted) this.end()
    host.signal.addEventListener("abort", () => this.end(), { signal: this.signal })
  }

  /** Aborted at Stop, at a failure, and once the cell has ended. */
  get signal(): AbortSignal {
    return this.#ended.signal
  }

  get seeds(): Seeds {
    return this.#evaluations.at(-1)?.seeds ?? this.#seeds
  }

  /** An evaluation's rows are running, whose states are not reported as they are made. */
  get isQuiet(): boolean {
    return this.#evaluations.at(-1)?.isTraced === false
  }

  /** Whatever the cell does until `work` ends counts as the evaluation's, since a row may go on from any state. */
  async evaluating(
    { seed, ...rest }: Omit<OpenEvaluation, "seeds"> & { seed: number },
    work: () => Promise<void>,
  ): Promise<void> {
    const evaluation = { ...rest, seeds: new Seeds(seed) }
    this.#evaluations.push(evaluation)
    await work().finally(() => (this.#evaluations = this.#evaluations.filter((each) => each !== evaluation)))
  }

  end(): void {
    this.#ended.abort()
  }

  /** `about` places the call in the run's record. */
  async call(call: CellCall, options: RunOptions = {}, about?: { from: Link; node?: string }): Promise<unknown> {
    throwIfAborted(this.signal)
    const place =
      about && !this.#untraced && !this.isQuiet
        ? { state: this.reporter.refer(about.from), node: about.node }
        : undefined
    const work = this.#host.call(
      { ...call, place, evaluation: this.#evaluations.at(-1)?.index },
      { ...options, signal: this.signal },
    )
    this.#calls.add(work)
    try {
      const result = await work
      if (place?.node) this.reporter.answered(place.node)
      return result
    } catch (cause) {
      if (place?.node && cause instanceof AppendError) this.reporter.answered(place.node)
      // Thrown anew from within the cell's `await`, its stack names the cell's line.
      const isRefusal = cause instanceof EspalierError && !(cause instanceof AppendError)
      if (cause instanceof EspalierError) this.grammars.met(cause)
      throw isRefusal ? new EspalierError(cause.code, messageOf(cause), { cause }) : cause
    } finally {
      this.#calls.delete(work)
    }
  }

  /** Waits for the calls that the cell did not await, and for those that they lead to. */
  async drain(): Promise<void> {
    do {
      await Promise.allSettled(this.#calls)
      // An unhandled rejection is announced in a task of its own.
      await new Promise((resolve) => setTimeout(resolve))
    } while (this.#calls.size > 0)
  }

  /** Undefined where nobody gave the input a value. */
  given(name: string): unknown {
    return Object.hasOwn(this.job.inputs, name) ? this.job.inputs[name] : undefined
  }

  showField(field: OutputOf<"input">): void {
    if (this.#fields.has(field.name)) return
    if (this.#fields.size === MAX_INPUTS)
      throw new EspalierError("limit", `A cell may have ${MAX_INPUTS} inputs at most.`)
    this.#fields.add(field.name)
    this.reporter.output(field)
  }
}
