import { EspalierError } from "../errors.ts"
import { MAX_FILES, type FileStamp } from "../files/attachment.ts"
import { EMPTY, fold, tokensOf } from "../program/fold.ts"
import type { AppendRequest } from "../program/runner.ts"
import {
  accumulate,
  emptyAppend,
  type Appended,
  type Progress,
  type Token,
  type TraceEvent,
  type TraceNode,
} from "../program/trace.ts"
import { ancestry, notPending, repeatedState, stateOf } from "./record.ts"
import type { Appending, CellEvent, CellRun, Output, OutputBody, OutputOf, RecordedCall, RunStatus } from "./record.ts"
import { nodesOf } from "./threads.ts"

/** Of a run's appends and calls, roughly in bytes of JSON. */
const MAX_TRACE_SIZE = 256_000_000
const TOKEN_SIZE = { sampled: 750, fixed: 50 }

export interface RunStart extends Pick<CellRun, "id" | "source" | "seed" | "basis"> {
  /** The runs whose states this one may go on from. */
  above?: CellRun[]
  /** The fields that the cell showed before. They stay until a run that is done has not read them. */
  fields?: OutputOf<"input">[]
}

/**
 * Gathers the events of a run, and throws at one that does not keep its states a tree. An event takes constant time,
 * however long the run; `snapshot` copies.
 */
export class Recorder {
  model: string | undefined
  readonly #start: RunStart
  readonly #startedAt = Date.now()
  readonly #lists = {
    outputs: [] as Output[],
    nodes: [] as TraceNode[],
    inherited: [] as TraceNode[],
    calls: [] as RecordedCall[],
  }
  /** The last snapshot's lists, for as long as they hold, so that a reader can tell what did not change. */
  readonly #copies: Partial<Pick<CellRun, "outputs" | "nodes" | "inherited" | "calls">> = {}
  readonly #known = new Map<string, TraceNode>()
  readonly #appending = new Map<string, Appending>()
  readonly #files = new Map<string, FileStamp>()
  #progress: Progress | undefined
  #size = 0

  constructor(start: RunStart) {
    this.#start = start
  }

  record(event: CellEvent | TraceEvent): void {
    if (event.type === "output") return void this.add(event.output)
    if (event.type === "progress") return void (this.#progress = event.progress)
    const open = this.#appending.get(event.id)
    if (event.type === "tokens") return open && accumulate(open, event)

    const { id, parent } = event
    if (event.type === "inherited" && this.#known.has(id)) return
    if (this.#known.has(id) || (open && event.type !== "node")) throw repeatedState()
    this.inherit(parent)
    if (event.type === "begin") {
      this.#grow(0)
      this.#appending.set(id, { id, parent, ...(event.role && { role: event.role }), retract: 0, tokens: [] })
    } else {
      this.#appending.delete(id)
      this.#addNode(event.type === "node" ? "nodes" : "inherited", { id, parent, segment: event.segment })
      if (open && event.segment.kind === "append") this.#size += sizeOf(event.segment)
    }
  }

  /** Returns a function that replaces the output, as when a question has its answer. */
  add(output: OutputBody): (replacement: OutputBody) => void {
    const { outputs, nodes } = this.#lists
    const [index, after] = [outputs.length, nodes.length]
    const put = (body: OutputBody): void => {
      outputs[index] = { ...body, after }
      delete this.#copies.outputs
    }
    this.inherit(stateOf(output))
    put(output)
    return put
  }

  addCall(call: RecordedCall): void {
    this.#grow(JSON.stringify(call).length)
    this.inherit(call.state)
    this.#lists.calls.push(call)
    delete this.#copies.calls
  }

  addFile(stamp: FileStamp): void {
    // A cell can look for any number of files that are not there.
    if (stamp.hash !== undefined || this.#files.size < MAX_FILES) this.#files.set(stamp.name, stamp)
  }

  /** Makes sure that the run has a state, which it takes with its ancestors from one of the runs above. */
  inherit(id: string | null): void {
    if (id === null || this.#known.has(id)) return
    const source = this.#start.above?.findLast((run) => nodesOf(run).has(id))
    for (const node of ancestry(id, (each) => source && nodesOf(source).get(each), this.#known)) {
      this.#addNode("inherited", node)
    }
  }

  readonly find = (id: string): TraceNode | undefined => this.#known.get(id)

  /** An append that is under way, as a segment with the tokens that it has streamed. */
  streamed(id: string, request?: AppendRequest): Appended {
    const { parent, role, retract, tokens } = this.#appending.get(id) ?? { parent: null, retract: 0, tokens: [] }
    // Tokens that were taken back return in another form, but their text is the parent's.
    const retracted = retract > 0 ? this.#tokensOf(parent).slice(-retract) : []
    const textOf = (all: Token[]): string => all.map(({ text }) => text).join("")
    const text = textOf(tokens).slice(textOf(retracted).length)
    const made = tokens.length > 0 ? { role, text, retract, tokens } : { loose: request?.context.loose ?? [] }
    return emptyAppend({ ...(request && { grammar: request.grammar }), ...made })
  }

  /** With any other status than `running`, the appends under way end where they are. */
  snapshot(status: RunStatus = "running"): CellRun {
    const running = status === "running"
    for (const { id, parent, tokens } of running ? [] : this.#appending.values()) {
      const failure = { code: "aborted", message: "Stopped." } as const
      if (tokens.length === 0) this.#appending.delete(id)
      else this.record({ type: "node", id, parent, segment: { ...this.streamed(id), failure } })
    }
    const { id, source, seed, basis } = this.#start
    const { nodes, inherited, calls } = this.#lists
    return {
      id,
      status,
      source,
      seed,
      basis,
      model: this.model,
      startedAt: this.#startedAt,
      ms: running ? undefined : Math.max(0, Date.now() - this.#startedAt),
      outputs: running ? (this.#copies.outputs ??= this.#outputs(status)) : this.#outputs(status).map(notPending),
      nodes: (this.#copies.nodes ??= [...nodes]),
      inherited: (this.#copies.inherited ??= [...inherited]),
      calls: calls.length > 0 ? (this.#copies.calls ??= [...calls]) : undefined,
      files: this.#files.size > 0 ? [...this.#files.values()] : undefined,
      progress: running ? this.#progress : undefined,
      appending: Array.from(this.#appending.values(), (open) => ({ ...open, tokens: [...open.tokens] })),
    }
  }

  #outputs(status: RunStatus): Output[] {
    const { outputs } = this.#lists
    const read = new Set(outputs.map((output) => output.type === "input" && output.name))
    const unread = status === "done" ? [] : (this.#start.fields ?? []).filter(({ name }) => !read.has(name))
    return [...outputs, ...unread.map((field) => ({ ...field, after: 0 }))]
  }

  #addNode(list: "nodes" | "inherited", node: TraceNode): void {
    this.#known.set(node.id, node)
    this.#lists[list].push(node)
    delete this.#copies[list]
  }

  #grow(size: number): void {
    if ((this.#size += size) > MAX_TRACE_SIZE) throw new EspalierError("limit", "The cell has made too long a trace.")
  }

  #tokensOf(id: string | null): Token[] {
    return tokensOf(ancestry(id, this.find, new Set()).reduce((before, { segment }) => fold(before, segment), EMPTY))
  }
}

function sizeOf({ grammar, tokens }: Appended): number {
  const sizes = tokens.map(({ candidates }) => (candidates ? TOKEN_SIZE.sampled : TOKEN_SIZE.fixed))
  return sizes.reduce((sum, size) => sum + size, JSON.stringify(grammar).length)
}
