// What a run came to, in the forms that tables, groups and diffs need.
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { EMPTY, variableOf } from "../../../engine/program/fold.ts"
import type { Span } from "../../../engine/program/trace.ts"
import { snapshotsOf } from "../output/tally.ts"
import { parseOrNothing } from "../../stores/storage/recording.ts"
import { chainOf, threadsOf } from "../transcript/threads.ts"

export interface Capture {
  name: string
  text: string
  /** Absent where a block or `set` made it. */
  span?: Span
}

/** The variables that the run wrote, in order. */
export function capturesOf(run: CellRun): Capture[] {
  const snapshots = snapshotsOf(run)
  return run.nodes.flatMap(({ id, parent, segment }): Capture[] => {
    if (segment.kind === "append") {
      return segment.spans.flatMap((span) =>
        span.name === undefined ? [] : { name: span.name, text: segment.text.slice(span.from, span.to), span },
      )
    }
    const closed = segment.kind === "close" ? snapshots.get(parent ?? "")?.blocks?.top.name : undefined
    const name = segment.kind === "set" ? segment.name : closed
    if (name === undefined) return []
    const value = variableOf(snapshots.get(id) ?? EMPTY, name)?.read()
    return [{ name, text: typeof value === "string" ? value : (JSON.stringify(value) ?? "undefined") }]
  })
}

/** What answers can be grouped by: the captures, each JSON object followed by its fields, such as `ticket.date`. */
export function groupingsOf(run: CellRun): Capture[] {
  return capturesOf(run).flatMap((capture) =>
    capture.span?.kind === "json" ? [capture, ...fieldsOf(capture, parseOrNothing(capture.text))] : capture,
  )
}

function fieldsOf({ name, span }: Capture, value: unknown): Capture[] {
  if (!value || typeof value !== "object" || Array.isArray(value)) return []
  return Object.entries(value).flatMap(([key, item]) => {
    const field = { name: `${name}.${key}`, text: typeof item === "string" ? item : JSON.stringify(item), span }
    return [field, ...fieldsOf(field, item)]
  })
}

/** The last value of a capture, or without one the cell's value, or else the text of the appends that sampled. */
function answerOf(run: CellRun, capture?: string): string {
  const error = run.outputs.find((output) => output.type === "error")
  if (error) return `${error.name}: ${error.message}`
  if (capture !== undefined) {
    const captures = groupingsOf(run).filter(({ name }) => name === capture)
    if (captures.at(-1)?.span?.listAppend) return JSON.stringify(captures.map(({ text }) => text))
    return captures.at(-1)?.text ?? "(not captured)"
  }
  const sampled = run.nodes.flatMap(({ segment }) =>
    segment.kind === "append" && segment.spans.length > 0 ? segment.text : [],
  )
  return run.outputs.find((output) => output.type === "value")?.text ?? sampled.join("\n")
}

/** Equal answers together, the commonest first. */
export function groupAnswers(runs: CellRun[], capture?: string): { answer: string; runs: CellRun[] }[] {
  const groups = new Map<string, CellRun[]>()
  for (const run of runs) {
    const answer = answerOf(run, capture)
    groups.set(answer, [...(groups.get(answer) ?? []), run])
  }
  return Array.from(groups, ([answer, runs]) => ({ answer, runs })).sort((a, b) => b.runs.length - a.runs.length)
}

/** All that the run shows, as plain text. */
export function plainTextOf(run: CellRun): string {
  const transcripts = threadsOf(run).map(({ tip, fresh }) => {
    const chain = chainOf(run, tip)
    const own = chain.slice(
      Math.max(
        0,
        chain.findIndex(({ id }) => id === fresh),
      ),
    )
    return own
      .map(({ segment }) =>
        segment.kind !== "append" ? "" : segment.role ? `\n${segment.role}: ${segment.text}` : segment.text,
      )
      .join("")
      .trim()
  })
  const printed = run.outputs.flatMap((output) =>
    "text" in output ? output.text : output.type === "error" ? output.message : [],
  )
  return [...transcripts, ...printed].join("\n\n")
}
