// One run of one cell: answers its calls, from the host or from an earlier record, and writes them down.
import type { DocumentCalls } from "../documents/cell-index.ts"
import type { IndexJob } from "../documents/document.ts"
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"
import { attachedFile, type Attachment } from "../files/attachment.ts"
import type { CellCall, EvaluationPlan, EvaluationStart, RowReport } from "../notebook/calls.ts"
import type { CellCode } from "../notebook/notebook.ts"
import type { UnrunCell } from "../notebook/turn.ts"
import { AppendError, invoke, RUNNER_CALLS, type AppendRequest, type RunOptions } from "../program/runner.ts"
import type { Appended, TokenDelta } from "../program/trace.ts"
import type { OneRow } from "../run/grid.ts"
import type { CellRun, OutputBody, RunStatus } from "../run/record.ts"
import { Recorder, type RunStart } from "../run/recorder.ts"
import type { Replay } from "../run/replay.ts"
import { parse } from "../schema.ts"
import type { SearchRecord, SearchResult } from "../search/index.ts"
import { Declined, type Executor, type WorkspaceHost } from "./host.ts"
import { documentCalls } from "./run-documents.ts"
import { RunEvaluations } from "./run-evaluations.ts"
import { RunModels, type ModelCall } from "./run-models.ts"

/** About a frame. A timer, since a hidden tab gets no frames. */
const UPDATE_MS = 16

export interface CellJob extends Pick<RunStart, "id" | "seed" | "basis" | "fields"> {
  cell: CellCode
  /** For each cell above, a run that the executor holds, or else the cell. */
  above: (CellRun | UnrunCell)[]
  inputs: Record<string, unknown>
  files?: Attachment[]
  /** By key, those that the runs above have asked for. This run adds its own. */
  indexes: Map<string, IndexJob>
  modelName?: string
  /** Names the cell, if this run's evaluations are to be compared with its last. */
  cellKey?: string
  only?: OneRow
  replay?: Replay
  /** What `replay` lacks stops the run, which is to change nothing and to ask nobody. */
  onlyReplay?: boolean
  /** For the spans that name none. */
  temperature?: number
  signal: AbortSignal
  ask: NonNullable<WorkspaceHost["ask"]>
  /** Hears of the run at its start and then at most once a frame, but not at its end. */
  onUpdate?: (run: CellRun) => void
  onOutput?: (output: OutputBody) => void
}

export interface CellResult {
  run: CellRun
  /** It ended because the person would not download its model, or wait for it. In words. */
  calledOff?: string
}

/** Never rejects. */
export function runCell(host: WorkspaceHost, executor: Executor, job: CellJob): Promise<CellResult> {
  return new RunningCell(host, job).run(executor)
}

class RunningCell {
  readonly #host: WorkspaceHost
  readonly #job: CellJob
  readonly #recorder: Recorder
  readonly #documents: DocumentCalls
  readonly #stop = new AbortController()
  readonly #models: RunModels
  readonly #evaluations: RunEvaluations
  /** By hash, so that a file that is read in a loop is decoded once. */
  readonly #texts = new Map<string, Promise<Blob>>()
  /** How many models had failed to load when the last evaluation began. */
  #failuresBefore = 0
  #searches = 0
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(host: WorkspaceHost, job: CellJob) {
    this.#host = host
    this.#job = job
    this.#recorder = new Recorder({
      ...job,
      source: job.cell.source,
      above: job.above.filter((each) => "nodes" in each),
    })
    this.#models = new RunModels(host, (name) => (this.#recorder.model = name))
    this.#evaluations = new RunEvaluations({
      ...job,
      host,
      isSample: job.temperature !== undefined,
      recorded: job.replay?.grids ?? [],
      leaveRecord: () => this.#leaveRecord(),
      add: (output) => this.#add(output),
    })
    this.#documents = documentCalls({
      loadIndexer: host.loadIndexer ?? unavailable("index"),
      jobs: job.indexes,
      replay: job.replay,
      mayAsk: !job.onlyReplay,
      signal: this.#stop.signal,
      openFile: (name) => this.#openFile(name),
      add: (output) => this.#add(output),
      onCalledOff: (error) => this.#models.loadFailures.push(error),
    })
  }

  async run(executor: Executor): Promise<CellResult> {
    const { id: runId, cell, inputs, seed, modelName, signal: stopped, onUpdate } = this.#job
    const above = this.#job.above.map((each) => ("nodes" in each ? each.id : each))
    const { signal } = this.#stop
    if (stopped.aborted) this.#stop.abort()
    stopped.addEventListener("abort", () => this.#stop.abort(), { signal })

    onUpdate?.(this.#recorder.snapshot())
    let status: RunStatus = "failed"
    try {
      status = await executor.run(
        { runId, cell, above, inputs, seed, modelName },
        {
          signal,
          call: (call, options) => this.#answer(call, options),
          onEvent: (event) => {
            if (event.type === "progress") this.#host.onProgress?.(event.progress)
            if (event.type !== "output") this.#recorder.record(event)
            else if (event.output.type !== "error" || !signal.aborted) this.#add(event.output)
            this.#changed()
          },
        },
      )
    } catch (error) {
      this.#add({ type: "error", name: "EspalierError", message: messageOf(error) })
    }
    this.#evaluations.end()
    // The timer is left set, so that a late answer to the ended run starts no other.
    this.#changed()
    clearTimeout(this.#timer)

    const only = this.#evaluations.row
    const run = this.#recorder.snapshot(
      only?.outcome ? "done" : status === "failed" && signal.aborted ? "stopped" : status,
    )
    const {
      waitedMs,
      hasAnswered,
      loadFailures: [failure],
    } = this.#models
    const wasRefused = failure instanceof Declined || (failure !== undefined && signal.aborted)
    this.#stop.abort()
    return {
      // A spread would give each run a shape of its own in V8, which slows every pass over a long notebook.
      run: Object.assign(
        run,
        { ms: Math.max(0, run.ms! - waitedMs), replayable: executor.holds(runId) },
        only && { only },
      ),
      calledOff: wasRefused && !hasAnswered && status !== "done" ? messageOf(failure) : undefined,
    }
  }

  async #answer(call: CellCall, options: RunOptions): Promise<unknown> {
    throwIfAborted(this.#stop.signal)
    const { method, place } = call
    const signal = options.signal ?? this.#stop.signal
    if (method === "ask") return this.#ask(call.request as { label: string }, signal)
    if (method === "search") return this.#search(call.request as object, signal)
    if (method === "file") return this.#readFile(call.request as { name: string; asUtf8: boolean })
    if (method === "index" || method === "retrieve" || method === "documentText") {
      return invoke(this.#documents, { ...call, method }, options)
    }
    if (method === "loadModel") return this.#loadModel(call.request as { name: string }, signal)
    if (method === "beginEvaluation") return this.#beginEvaluation(call.request as EvaluationStart)
    if (method === "finishRow") return this.#finishRow(call.request as RowReport)
    if (place === undefined) return this.#askModel({ ...call, method, request: this.#withTemperature(call) }, options)
    if (method === "append" && place.node) return this.#append(call, place.state, place.node, options)
    return this.#read({ ...call, method }, place.state, options)
  }

  /** Fails only with an `AppendError`, whose segment is the one that it has recorded. */
  async #append(call: CellCall, state: string | null, id: string, options: RunOptions): Promise<Appended> {
    const [recorder, { model }, { replay }] = [this.#recorder, call, this.#job]
    const request = this.#withTemperature(call) as AppendRequest
    recorder.record({ type: "begin", id, parent: state, role: request.role })
    const onTokens = (delta: TokenDelta): void => {
      recorder.record({ type: "tokens", id, ...delta })
      this.#changed()
      options.onTokens?.(delta)
    }

    let segment: Appended
    let error: unknown
    try {
      const recalled = replay?.append({ state, model, find: recorder.find }, id, request)
      if (recalled && "segment" in recalled) {
        segment = recalled.segment
        error = segment.failure && new EspalierError(segment.failure.code, segment.failure.message)
        recorder.model ??= replay?.model
        onTokens({ retract: segment.retract, tokens: segment.tokens })
      } else {
        this.#leaveRecord()
        const live = { ...request, replay: recalled?.draws ?? request.replay }
        segment = (await this.#askModel(
          { ...call, method: "append", request: live },
          { ...options, onTokens },
        )) as Appended
      }
    } catch (cause) {
      error = cause
      // A model that died, or was too busy to answer Stop, hands over no segment. What it had streamed still shows.
      const partial = cause instanceof AppendError ? cause.segment : recorder.streamed(id, request)
      const code = cause instanceof EspalierError ? cause.code : options.signal?.aborted ? "aborted" : "model"
      segment = { ...partial, failure: { code, message: messageOf(cause) } }
    }
    if (model !== undefined) segment = { ...segment, model }
    recorder.record({ type: "node", id, parent: state, segment })
    this.#changed()
    if (error) throw new AppendError(error, segment)
    return segment
  }

  #withTemperature({ method, request }: CellCall): unknown {
    if (method !== "append") return request
    const { sampling, ...rest } = request as AppendRequest
    return { ...rest, sampling: { seed: sampling?.seed, temperature: this.#job.temperature } }
  }

  /** A question about a state, which makes no new one. */
  async #read(call: ModelCall, state: string | null, options: RunOptions): Promise<unknown> {
    const [recorder, { method, model }, { replay }] = [this.#recorder, call, this.#job]
    const { context: _, ...request } = call.request as { context?: unknown }
    recorder.inherit(state)
    const recalled = replay?.call({ state, model, find: recorder.find }, method, request)
    if (recalled) recorder.model ??= replay?.model
    // The first release kept no such calls, so even a run that is only replayed may make one.
    const result = recalled
      ? parse<unknown>(RUNNER_CALLS[method].result, recalled.result)
      : await this.#askModel(call, options)
    recorder.addCall({ method, state, model, request, result })
    this.#changed()
    return result
  }

  #askModel({ evaluation, ...call }: ModelCall & Pick<CellCall, "evaluation">, options: RunOptions): Promise<unknown> {
    return this.#models.ask(call, options, this.#evaluations.sourceFor(evaluation))
  }

  /** A run that is only replayed may never need the model. */
  async #loadModel({ name }: { name: string }, signal: AbortSignal): Promise<void> {
    if (!this.#job.onlyReplay && !this.#job.only) await this.#models.load(name, signal)
  }

  #beginEvaluation(start: EvaluationStart): Promise<EvaluationPlan> {
    this.#failuresBefore = this.#models.loadFailures.length
    return this.#evaluations.begin(start)
  }

  /** A model that does not load is no row's fault, and must not be asked about again at the next. */
  async #finishRow(report: RowReport): Promise<void> {
    const { loadFailures } = this.#models
    if (loadFailures.length > this.#failuresBefore) throw loadFailures.at(-1)
    await this.#evaluations.finishRow(report)
    if (this.#evaluations.row?.outcome) this.#stop.abort()
  }

  async #ask({ label }: { label: string }, signal: AbortSignal): Promise<string> {
    const update = this.#add({ type: "ask", label })
    const recalled = this.#job.replay?.answer(label)
    if (recalled === undefined) this.#leaveRecord()
    const answer = recalled ?? (await this.#job.ask(label, signal))
    update({ type: "ask", label, answer })
    return answer
  }

  async #search(
    { query, options }: { query?: unknown; options?: unknown },
    signal: AbortSignal,
  ): Promise<SearchResult[]> {
    const { search = unavailable("search"), maxSearches = Infinity } = this.#host
    if (++this.#searches > maxSearches) {
      throw new EspalierError("limit", `A cell may search ${maxSearches} times at most.`)
    }
    const output = { type: "search", query: typeof query === "string" ? query.slice(0, 1000) : "" } as const
    const update = this.#add({ ...output, pending: true })
    let record: SearchRecord | undefined
    try {
      const recalled = this.#job.replay?.search(output.query)
      record = recalled?.record
      const problem = recalled?.error ?? record?.error
      if (problem !== undefined) throw new EspalierError("search", problem)
      if (!recalled) this.#leaveRecord()
      const results = record?.results ?? (await search(query, options, { signal, onRecord: (made) => (record = made) }))
      update({ ...output, record })
      return results
    } catch (error) {
      update(record ? { ...output, record } : { ...output, error: messageOf(error) })
      throw error
    }
  }

  async #readFile({ name, asUtf8 }: { name: string; asUtf8: boolean }): Promise<Uint8Array> {
    const { hash, content } = await this.#openFile(name)
    if (asUtf8 && !this.#texts.has(hash)) this.#texts.set(hash, this.#host.toUtf8(content, name))
    const wanted = asUtf8 ? await this.#texts.get(hash)! : content
    return new Uint8Array(await wanted.arrayBuffer())
  }

  /** The record keeps only a file's hash, or that it was missing. A replay reads the file again. */
  async #openFile(name: string): Promise<Attachment> {
    const { files = [], replay } = this.#job
    let file: Attachment | undefined
    try {
      return (file = await (this.#host.openFile?.(name) ?? attachedFile(files, name)))
    } finally {
      const stamp = { name, hash: file?.hash }
      this.#recorder.addFile(stamp)
      if (!replay?.hasRead(stamp)) this.#leaveRecord()
    }
  }

  /** The cell asks for something that its record does not have. */
  #leaveRecord(): void {
    if (this.#job.onlyReplay) this.#stop.abort()
    throwIfAborted(this.#stop.signal)
  }

  /** Returns a function that replaces the output. */
  #add(output: OutputBody): (replacement: OutputBody) => void {
    const isKept = !this.#host.streamsLogs || !["log", "search", "retrieval", "ask", "state"].includes(output.type)
    const replace = isKept ? this.#recorder.add(output) : undefined
    const announce = (latest: OutputBody): void => {
      this.#job.onOutput?.(latest)
      this.#changed()
    }
    announce(output)
    return (replacement) => {
      replace?.(replacement)
      announce(replacement)
    }
  }

  #changed(): void {
    const { onUpdate } = this.#job
    if (!onUpdate) return
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined
      onUpdate(this.#recorder.snapshot())
    }, UPDATE_MS)
  }
}

function unavailable(name: string): () => never {
  return () => {
    throw new EspalierError("unsupported", `${name} is not available here.`)
  }
}
