// Turns what a cell does into events of plain JSON, within the limits of one run.
import { EspalierError } from "../errors.ts"
import { checkGrammar, Grammar } from "../grammar/index.ts"
import { isRecord } from "../program/copy-plain.ts"
import { idOfLink, type Link } from "../program/link.ts"
import { linkOf, State } from "../program/state.ts"
import type { Progress, Segment, TraceEvent, TraceNode } from "../program/trace.ts"
import type { CellEvent, OutputOf } from "../run/record.ts"
import { TemplateError } from "../template/syntax.ts"
import type { SourceMark } from "./cell-grammars.ts"
import { asPlainJson, describe, FOR_DISPLAY, IN_FULL, type Extent } from "./describe.ts"
import { InputError } from "./input.ts"
import { consoleTableOf, tableOf } from "./table.ts"

export const MAX_LOGS = 2000
export const MAX_LOGGED_LENGTH = 2_000_000
export const MAX_STATES = 20_000
const MAX_STATES_IN_VALUE = 100

/** How much of its runs a kernel reports. */
export interface Reporting {
  /** It reports no states, so that a long batch holds none. */
  untraced?: boolean
  /** The output goes to a pipe or a file, so the limits of a display do not apply. */
  unlimited?: boolean
}

export interface ReporterOptions extends Reporting {
  runId: string
  /** The job's own. The listener has the states of each run whose id is in it. */
  above: unknown[]
  /** The run that last reported each node. It is shared by all of a kernel's runs. */
  reportedBy: WeakMap<TraceNode, string>
  emit: (event: CellEvent) => void
}

export class Reporter {
  readonly #options: ReporterOptions
  /** The appends that the listener has answered, and so has recorded itself. */
  readonly #answered = new Set<string>()
  readonly #shown = new WeakSet<object>()
  #states = 0
  #logs = 0
  #loggedLength = 0
  #progress: Progress | undefined

  constructor(options: ReporterOptions) {
    this.#options = options
  }

  trace(event: TraceEvent, link: Link): void {
    const { untraced, unlimited, runId, reportedBy, emit } = this.#options
    if (untraced || event.type === "tokens") return
    const isNew = event.type === "begin" || event.segment.kind !== "append"
    if (isNew && ++this.#states > MAX_STATES && !unlimited) {
      throw new EspalierError("limit", `A cell may make ${MAX_STATES.toLocaleString("en")} states at most.`)
    }
    if (event.type === "begin") return
    if (!this.#answered.delete(event.id)) {
      this.refer(link.parent!)
      emit({ ...event, segment: plainSegment(event.segment) })
    }
    reportedBy.set(link.node!, runId)
  }

  answered(node: string): void {
    this.#answered.add(node)
  }

  /** The id of a state's node, once the listener can find that node. */
  refer(link: Link): string | null {
    const { untraced, runId, above, reportedBy, emit } = this.#options
    if (untraced) return null
    const unknown: TraceNode[] = []
    for (let next = link; next.node; next = next.parent!) {
      const reporter = reportedBy.get(next.node)
      if (reporter === runId || (reporter && above.includes(reporter))) break
      unknown.push(next.node)
    }
    for (const node of unknown.reverse()) {
      reportedBy.set(node, runId)
      emit({ type: "inherited", ...node, segment: plainSegment(node.segment) })
    }
    return idOfLink(link)
  }

  output(output: (CellEvent & { type: "output" })["output"]): void {
    this.#options.emit({ type: "output", output })
  }

  /** In whole percents, so that work of any length reports little. */
  progress(exact: Progress | undefined): void {
    const progress = exact && { label: exact.label, share: Math.floor(100 * exact.share) / 100 }
    if (progress?.label === this.#progress?.label && progress?.share === this.#progress?.share) return
    this.#options.emit({ type: "progress", progress: (this.#progress = progress) })
  }

  log(kind: Pick<OutputOf<"log">, "level" | "assertion" | "table">, values: unknown[]): void {
    if (this.#logs > MAX_LOGS) return
    const states = values.filter((value) => value instanceof State).slice(0, MAX_STATES_IN_VALUE)
    const text = describe(
      values.filter((value) => !(value instanceof State)),
      this.#extent,
    )
    if (!this.#options.unlimited) {
      this.#logs += Math.max(1, states.length)
      this.#loggedLength += text.length
    }
    if (this.#logs > MAX_LOGS || this.#loggedLength > MAX_LOGGED_LENGTH) {
      this.#logs = Infinity
      return this.output({ type: "log", level: "warn", text: "The cell logs too much: the rest is not shown." })
    }
    if (text || states.length === 0) this.output({ type: "log", ...kind, text })
    for (const state of states) this.#showState(state)
  }

  /** What is no table is logged as it is. */
  logTable(value: unknown, columns?: unknown): void {
    if (this.#logs > MAX_LOGS) return
    const table = consoleTableOf(value, this.#extent, columns)
    if (!this.#options.unlimited) this.#loggedLength += table?.rows.join().length ?? 0
    this.log({ level: "log", ...(table && { table }) }, [value])
  }

  /** The listener shows this value in its own way, so it is not printed if the cell ends with it. */
  markShown(value: object): void {
    this.#shown.add(value)
  }

  /** Shows a cell's last expression. */
  show(value: unknown): void {
    if (value === undefined || this.#shown.has(value as object)) return
    if (value instanceof State) return this.#showState(value)
    const entries = entriesOf(value)
    const states = entries.filter((entry): entry is [string, State] => entry[1] instanceof State)
    for (const [label, state] of states) this.#showState(state, label)
    if (states.length > 0 && states.length === entries.length) return
    if (value instanceof Grammar)
      return this.output({ type: "value", text: describe([value]), grammar: checkGrammar(value.node) })
    const json = asPlainJson(value)
    const table = tableOf(value, this.#extent)
    const text = describe([value], this.#extent)
    this.output({ type: "value", text, ...(json !== undefined && { json }), ...(table && { table }) })
  }

  fail(error: unknown, position: SourceMark | undefined): void {
    const state = error instanceof EspalierError && error.partial instanceof State ? error.partial : undefined
    const partial = state && this.refer(linkOf(state))
    this.output({ ...describeError(error, position), ...(partial && { partial }) })
  }

  #showState(state: State, label?: string): void {
    this.output({ type: "state", node: this.refer(linkOf(state)), ...(label !== undefined && { label }) })
  }

  get #extent(): Extent {
    return this.#options.unlimited ? IN_FULL : FOR_DISPLAY
  }
}

export function describeError(error: unknown, position: SourceMark | undefined): OutputOf<"error"> {
  if (!(error instanceof Error)) return { type: "error", name: "Thrown", message: describe([error]) }
  // In a template cell, the place stands beside the message and is not said twice.
  const isPlaced = error instanceof TemplateError && error.line === position?.line && error.column === position.column
  return {
    type: "error",
    name: describe([error.name]),
    message: describe([isPlaced ? error.problem : error.message]),
    ...position,
    ...(error instanceof EspalierError && { code: error.code }),
    ...(isBadInput(error) && { badInput: true }),
  }
}

function isBadInput(error: unknown, depth = 0): boolean {
  return error instanceof InputError || (error instanceof Error && depth < 10 && isBadInput(error.cause, depth + 1))
}

/** The items of a small array or plain object, each under the label that shows where it stood. */
export function entriesOf(value: unknown): [label: string, item: unknown][] {
  if (Array.isArray(value)) {
    return value.length > MAX_STATES_IN_VALUE ? [] : Array.from(value, (item, index) => [`[${index}]`, item])
  }
  const entries = isRecord(value) ? Object.entries(value) : []
  return entries.length > MAX_STATES_IN_VALUE ? [] : entries
}

/** Variables and tools' arguments may hold anything. What JSON cannot hold is reported as its description. */
function plainSegment(segment: Segment): Segment {
  const plain = (value: unknown): unknown => (value === null ? null : (asPlainJson(value) ?? describe([value])))
  if (segment.kind === "set") return { ...segment, value: plain(segment.value) }
  if (segment.kind !== "note" || segment.note.type !== "tool") return segment
  return { ...segment, note: { ...segment.note, arguments: plain(segment.note.arguments) } }
}
