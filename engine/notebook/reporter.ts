// Turns what a cell does into events of plain JSON, within the limits of one run.
import { EspalierError } from "../errors.ts"
import { isRecord } from "../program/copy-plain.ts"
import { idOf, State } from "../program/index.ts"
import type { Segment, TraceEvent, TraceNode } from "../program/trace.ts"
import type { ErrorOutput, LogOutput, OutputBody, RunEvent } from "./cell-run.ts"
import type { Position } from "./compile.ts"
import { asPlainJson, describe, shorten } from "./describe.ts"

export const MAX_LOGS = 2000
export const MAX_LOGGED_LENGTH = 2_000_000
export const MAX_STATES = 20_000
const MAX_STATES_IN_VALUE = 100

/** Finds by id the nodes of the states that are still in use, and keeps none alive. */
export class NodeIndex {
  readonly #nodes = new Map<string, { parent: string | null; segment: WeakRef<Segment> }>()
  readonly #collected = new FinalizationRegistry<string>((id) => {
    if (!this.get(id)) this.#nodes.delete(id)
  })

  add({ id, parent, segment }: TraceNode): void {
    // A node may be restored twice, and the first copy may outlive the second.
    if (this.get(id)) return
    this.#nodes.set(id, { parent, segment: new WeakRef(segment) })
    this.#collected.register(segment, id)
  }

  get(id: string): TraceNode | undefined {
    const entry = this.#nodes.get(id)
    const segment = entry?.segment.deref()
    return entry && segment && { id, parent: entry.parent, segment }
  }
}

export class Reporter {
  readonly #index: NodeIndex
  readonly #emit: (event: RunEvent) => void
  readonly #reported = new Set<string>()
  #states = 0
  #logs = 0
  #loggedLength = 0

  constructor(index: NodeIndex, emit: (event: RunEvent) => void) {
    this.#index = index
    this.#emit = emit
  }

  trace(event: TraceEvent): void {
    if (event.type !== "tokens" && !this.#reported.has(event.id)) {
      if (++this.#states > MAX_STATES) {
        throw new EspalierError("limit", `A cell may make ${MAX_STATES.toLocaleString("en")} states at most.`)
      }
      this.#inherit(event.parent)
      this.#reported.add(event.id)
    }
    if (event.type === "node") this.#index.add(event)
    this.#emit(event.type === "node" ? { ...event, segment: plainSegment(event.segment) } : event)
  }

  /** The id of a state's node, once the listener has been told of that node. */
  refer(state: State): string | null {
    this.#inherit(idOf(state))
    return idOf(state)
  }

  output(output: OutputBody): void {
    this.#emit({ type: "output", output })
  }

  log(level: LogOutput["level"], values: unknown[]): void {
    if (this.#logs > MAX_LOGS) return
    const states = values.filter((value) => value instanceof State).slice(0, MAX_STATES_IN_VALUE)
    const text = shorten(
      values
        .filter((value) => !(value instanceof State))
        .map(describe)
        .join(" "),
    )
    this.#logs += Math.max(1, states.length)
    this.#loggedLength += text.length
    if (this.#logs > MAX_LOGS || this.#loggedLength > MAX_LOGGED_LENGTH) {
      this.#logs = Infinity
      return this.output({ type: "log", level: "warn", text: "The cell logs too much: the rest is not shown." })
    }
    if (text || states.length === 0) this.output({ type: "log", level, text })
    for (const state of states) this.output({ type: "state", node: this.refer(state) })
  }

  /** Shows a cell's last expression. */
  show(value: unknown): void {
    if (value === undefined) return
    if (value instanceof State) return this.output({ type: "state", node: this.refer(value) })
    const entries = entriesOf(value)
    const states = entries.filter((entry): entry is [string, State] => entry[1] instanceof State)
    for (const [label, state] of states) this.output({ type: "state", node: this.refer(state), label })
    if (states.length > 0 && states.length === entries.length) return
    const json = asPlainJson(value)
    this.output({ type: "value", text: describe(value), ...(json !== undefined && { json }) })
  }

  fail(error: unknown, position: Position | undefined): ErrorOutput {
    const output: ErrorOutput =
      error instanceof Error
        ? { type: "error", name: describe(error.name), message: describe(error.message), ...position }
        : { type: "error", name: "Thrown", message: describe(error) }
    if (error instanceof EspalierError) {
      output.code = error.code
      const partial = error.partial instanceof State && this.refer(error.partial)
      if (partial) output.partial = partial
    }
    this.output(output)
    return output
  }

  #inherit(id: string | null): void {
    const missing: TraceNode[] = []
    for (let next = id; next !== null && !this.#reported.has(next);) {
      const node = this.#index.get(next)
      if (!node) break
      this.#reported.add(next)
      missing.push(node)
      next = node.parent
    }
    for (const node of missing.reverse())
      this.#emit({ type: "inherited", ...node, segment: plainSegment(node.segment) })
  }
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
  const plain = (value: unknown): unknown => (value === null ? null : (asPlainJson(value) ?? describe(value)))
  if (segment.kind === "set") return { ...segment, value: plain(segment.value) }
  if (segment.kind !== "note" || segment.note.type !== "tool") return segment
  return { ...segment, note: { ...segment.note, arguments: plain(segment.note.arguments) } }
}
