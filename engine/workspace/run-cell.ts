// One run of one cell: answers its calls, from the host or from an earlier record, and writes them down.
import { EspalierError, messageOf, throwIfAborted, untilAborted } from "../errors.ts"
import { attachedFile, type Attachment } from "../files/attachment.ts"
import type { CellCall } from "../notebook/calls.ts"
import type { CellCode } from "../notebook/notebook.ts"
import { AppendError, invoke, type AppendRequest, type Invocation } from "../program/runner.ts"
import type { Runner, RunOptions } from "../program/runner.ts"
import type { Appended, TokenDelta } from "../program/trace.ts"
import type { CellRun, OutputBody, RunStatus } from "../run/record.ts"
import { Recorder, type RunStart } from "../run/recorder.ts"
import type { Replay } from "../run/replay.ts"
import type { SearchRecord, SearchResult } from "../search/index.ts"
import { Declined, type Executor, type LoadedModel, type WorkspaceHost } from "./host.ts"

/** About a frame. A timer, since a hidden tab gets no frames. */
const UPDATE_MS = 16
/** How long a stopped call waits for its answer. A pass of the model may take longer, and the cell must not. */
const STOP_GRACE_MS = 200

export interface CellJob extends Pick<RunStart, "id" | "seed" | "basis" | "fields"> {
  cell: CellCode
  /** For each cell above, a run that the executor holds, or else the cell, which has not run. */
  above: (CellRun | CellCode)[]
  inputs: Record<string, unknown>
  files?: Attachment[]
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
  readonly #stop = new AbortController()
  readonly #runners = new WeakMap<LoadedModel, Runner>()
  /** By hash, so that a file that is read in a loop is decoded once. */
  readonly #texts = new Map<string, Promise<string>>()
  /** The wait for models, which is left out of the run's time. */
  readonly #wait: { ms: number; until: number; failure?: unknown } = { ms: 0, until: 0 }
  #hasAnswer = false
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
  }

  async run(executor: Executor): Promise<CellResult> {
    const { id: runId, cell, inputs, seed, signal: stopped, onUpdate } = this.#job
    const above = this.#job.above.map((each) => ("nodes" in each ? each.id : each))
    const { signal } = this.#stop
    if (stopped.aborted) this.#stop.abort()
    stopped.addEventListener("abort", () => this.#stop.abort(), { signal })

    onUpdate?.(this.#recorder.snapshot())
    let status: RunStatus = "failed"
    try {
      status = await executor.run(
        { runId, cell, above, inputs, seed },
        {
          signal,
          call: (call, options) => this.#answer(call, options),
          onEvent: (event) => {
            if (event.type !== "output") this.#recorder.record(event)
            else if (event.output.type !== "error" || !signal.aborted) this.#add(event.output)
            this.#changed()
          },
        },
      )
    } catch (error) {
      this.#add({ type: "error", name: "EspalierError", message: messageOf(error) })
    }
    // The timer is left set, so that a late answer to the ended run starts no other.
    this.#changed()
    clearTimeout(this.#timer)

    const run = this.#recorder.snapshot(status === "failed" && signal.aborted ? "stopped" : status)
    const { ms, failure } = this.#wait
    const wasRefused = failure instanceof Declined || (failure !== undefined && signal.aborted)
    this.#stop.abort()
    return {
      run: { ...run, ms: Math.max(0, run.ms! - ms), replayable: executor.holds(runId) },
      calledOff: wasRefused && !this.#hasAnswer && status !== "done" ? messageOf(failure) : undefined,
    }
  }

  async #answer(call: CellCall, options: RunOptions): Promise<unknown> {
    throwIfAborted(this.#stop.signal)
    const { method, place } = call
    const signal = options.signal ?? this.#stop.signal
    if (method === "ask") return this.#ask(call.request as { label: string }, signal)
    if (method === "search") return this.#search(call.request as object, signal)
    if (method === "fileText") return this.#fileText(call.request as { name: string })
    if (method === "fileBytes") return this.#fileBytes(call.request as { name: string })
    if (place === undefined) return this.#askModel({ ...call, method }, options)
    if (method === "append" && place.node) return this.#append(call, place.state, place.node, options)
    return this.#read({ ...call, method }, place.state, options)
  }

  /** Fails only with an `AppendError`, whose segment is the one that it has recorded. */
  async #append(call: CellCall, state: string | null, id: string, options: RunOptions): Promise<Appended> {
    const [recorder, { model }, { replay, temperature }] = [this.#recorder, call, this.#job]
    const { sampling, ...request } = call.request as AppendRequest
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
        const live = { ...request, sampling: { seed: sampling?.seed, temperature }, replay: recalled?.draws }
        segment = (await this.#askModel(
          { method: "append", request: live, model },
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

  /** A question about a state, which makes no new one. */
  async #read(call: ModelCall, state: string | null, options: RunOptions): Promise<unknown> {
    const [recorder, { method, model }, { replay }] = [this.#recorder, call, this.#job]
    const { context: _, ...request } = call.request as { context?: unknown }
    recorder.inherit(state)
    const recalled = replay?.call({ state, model, find: recorder.find }, method, request)
    if (recalled) recorder.model ??= replay?.model
    // The first release kept no such calls, so even a run that is only replayed may make one.
    const result = recalled ? recalled.result : await this.#askModel(call, options)
    recorder.addCall({ method, state, model, request, result })
    this.#changed()
    return result
  }

  async #askModel(call: ModelCall, { signal, onTokens }: RunOptions): Promise<unknown> {
    const loaded = await this.#load(call.model, signal)
    let isOpen = true
    const noteAnswer = (): void => {
      this.#hasAnswer = true
      if (call.model === undefined) this.#recorder.model = loaded.name
    }
    const hear = (delta: TokenDelta): void => {
      if (!isOpen) return
      noteAnswer()
      onTokens?.(delta)
    }
    if (!this.#runners.has(loaded)) this.#runners.set(loaded, loaded.runner())
    try {
      const answer = invoke(this.#runners.get(loaded)!, call, { signal, onTokens: hear })
      const result = await untilAborted(answer, signal, STOP_GRACE_MS)
      noteAnswer()
      return result
    } finally {
      isOpen = false
    }
  }

  async #load(name: string | undefined, signal: AbortSignal | undefined): Promise<LoadedModel> {
    const [wait, from] = [this.#wait, Date.now()]
    try {
      return await this.#host.loadModel(name, signal)
    } catch (error) {
      wait.failure ??= error
      throw error
    } finally {
      // Forks wait side by side.
      wait.ms += Date.now() - Math.max(from, wait.until)
      wait.until = Date.now()
    }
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
    const { search = refuseSearch, maxSearches = Infinity } = this.#host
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

  async #fileText({ name }: { name: string }): Promise<string> {
    const { hash, content } = await this.#openFile(name)
    if (!this.#texts.has(hash)) this.#texts.set(hash, this.#host.readText(content, name))
    return this.#texts.get(hash)!
  }

  async #fileBytes({ name }: { name: string }): Promise<Uint8Array> {
    const { content } = await this.#openFile(name)
    return new Uint8Array(await content.arrayBuffer())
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
    const isKept = !this.#host.streamsLogs || !["log", "search", "ask", "state"].includes(output.type)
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

function refuseSearch(): never {
  throw new EspalierError("unsupported", "search is not available here.")
}

type ModelCall = Invocation<keyof Runner> & Pick<CellCall, "model">
