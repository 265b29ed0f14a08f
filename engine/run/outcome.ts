// What a run came to, in the forms that tables, groups and diffs need.
import * as v from "valibot"
import { parseExact, stringifyExact } from "../grammar/exact-json.ts"
import { parseJson } from "../json.ts"
import { EMPTY, variableOf } from "../program/fold.ts"
import { ranked, type Ranked } from "../program/rank.ts"
import { RUNNER_CALLS } from "../program/runner.ts"
import type { Span, TraceNode } from "../program/trace.ts"
import { parse, text } from "../schema.ts"
import { snapshotsOf } from "./counts.ts"
import { outputsOf, type CellRun } from "./record.ts"
import { isScoredWhole } from "./spans.ts"
import { chainOf, nodesOf, scratchOf, threadsOf } from "./threads.ts"

export interface Capture {
  name: string
  text: string
  /** Absent where a block or `set` made it. */
  span?: Span
  /** The node that made it, and its model where that is not the notebook's own. */
  node: string
  model?: string
  /** Of all its text. Absent where some of that was not scored. */
  logProb?: number
}

/** The variables that the run wrote, in order. */
export function capturesOf(run: CellRun): Capture[] {
  const snapshots = snapshotsOf(run)
  const scratch = scratchOf(run)
  return run.nodes.flatMap(({ id, parent, segment }): Capture[] => {
    if (scratch.has(id)) return []
    if (segment.kind === "append") {
      return segment.spans.flatMap((span) => {
        if (span.name === undefined) return []
        const logProb = isScoredWhole(segment, span) ? span.logProb : undefined
        return {
          name: span.name,
          text: segment.text.slice(span.from, span.to),
          span,
          node: id,
          model: segment.model,
          logProb,
        }
      })
    }
    const closed = segment.kind === "close" ? snapshots.get(parent ?? "")?.blocks?.top.name : undefined
    const name = segment.kind === "set" ? segment.name : closed
    if (name === undefined) return []
    const value = variableOf(snapshots.get(id) ?? EMPTY, name)?.read()
    return [{ name, node: id, text: typeof value === "string" ? value : (stringifyExact(value) ?? "undefined") }]
  })
}

/** The scores behind each call of `rank`, before any baseline. */
export function rankingsOf(run: CellRun): Ranked[][] {
  const scratch = scratchOf(run)
  return (run.calls ?? []).flatMap(({ method, state, request, result }) => {
    const { options, without } = Object(request) as { options?: unknown; without?: unknown }
    if (without || scratch.has(state)) return []
    const isScored = method === "score" && v.is(v.array(text), options) && v.is(RUNNER_CALLS.score.result, result)
    return isScored ? [ranked(options, parse(RUNNER_CALLS.score.result, result))] : []
  })
}

/** What answers can be grouped by: the captures, each JSON object followed by its fields, such as `ticket.date`. */
export function groupingsOf(run: CellRun): Capture[] {
  return capturesOf(run).flatMap((capture) =>
    capture.span?.kind === "json"
      ? [capture, ...fieldsOf(capture, parseJson(capture.text) && parseExact(capture.text))]
      : capture,
  )
}

function fieldsOf({ name, span, node }: Capture, value: unknown): Capture[] {
  if (!value || typeof value !== "object" || Array.isArray(value)) return []
  return Object.entries(value).flatMap(([key, item]) => {
    const field = { name: `${name}.${key}`, text: typeof item === "string" ? item : stringifyExact(item), span, node }
    return [field, ...fieldsOf(field, item)]
  })
}

/** A capture's value, or all of them if it was made several times. Without one, the cell's value or sampled text. */
function answerOf(run: CellRun, capture?: string): string {
  if (capture !== undefined) {
    const captures = groupingsOf(run).filter(({ name }) => name === capture)
    if (captures.length > 1 || captures[0]?.span?.listAppend) return JSON.stringify(captures.map(({ text }) => text))
    return captures[0]?.text ?? "(not captured)"
  }
  const sampled = run.nodes.flatMap(({ segment }) =>
    segment.kind === "append" && segment.spans.length > 0 ? segment.text : [],
  )
  return outputsOf(run, "value")[0]?.text ?? sampled.join("\n")
}

export interface RunGroup {
  text: string
  runs: CellRun[]
}

/** Equal answers together, and apart from them equal errors, each with the commonest first. */
export function groupRuns(runs: CellRun[], capture?: string): { answers: RunGroup[]; errors: RunGroup[] } {
  const [answers, errors] = [new Map<string, RunGroup>(), new Map<string, RunGroup>()]
  for (const run of runs) {
    const [error] = outputsOf(run, "error")
    const [groups, text] = error ? [errors, error.message] : [answers, answerOf(run, capture)]
    groups.set(text, { text, runs: [...(groups.get(text)?.runs ?? []), run] })
  }
  const sorted = (groups: typeof answers): RunGroup[] =>
    [...groups.values()].sort((a, b) => b.runs.length - a.runs.length)
  return { answers: sorted(answers), errors: sorted(errors) }
}

/** As plain text: all that the run shows of its own, and the text from the cells above that it went on from. */
export function plainTextOf(run: CellRun): { earlier: string; own: string } {
  const inherited = new Set(run.inherited)
  const earlier = new Set<string>()
  const transcripts = threadsOf(run).map(({ tip, fresh }) => {
    const chain = chainOf(run, tip)
    const start = chain.findIndex(({ id }) => id === fresh)
    if (start > 0) earlier.add(textOf(chain.filter((node) => inherited.has(node))))
    return textOf(chain.slice(Math.max(0, start)))
  })
  for (const state of new Set(run.calls?.map((call) => call.state))) {
    earlier.add(textOf(chainOf(run, nodesOf(run).get(state ?? "")).filter((node) => inherited.has(node))))
  }
  const printed = run.outputs.flatMap((output) =>
    "text" in output ? output.text : output.type === "error" ? output.message : [],
  )
  return { earlier: [...earlier].filter(Boolean).join("\n\n"), own: [...transcripts, ...printed].join("\n\n") }
}

function textOf(nodes: TraceNode[]): string {
  const parts = nodes.map(({ segment }) =>
    segment.kind !== "append" ? "" : segment.role ? `\n${segment.role}: ${segment.text}` : segment.text,
  )
  return parts.join("").trim()
}
