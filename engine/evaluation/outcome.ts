// From a row's last state to its outcome: the answer, its score, and what the trace says of it.
import { EspalierError, messageOf } from "../errors.ts"
import { fail } from "../grammar/options.ts"
import { isRecord } from "../program/copy-plain.ts"
import { nodesOf, type State } from "../program/index.ts"
import { toJsonText } from "../program/json-text.ts"
import type { Appended } from "../program/trace.ts"
import { isOverruled } from "../run/counts.ts"
import type { Outcome } from "../run/grid.ts"
import { meanOf } from "./statistics.ts"

/** Right or wrong, a number, or several of those by name. */
export type Score = boolean | number | Record<string, boolean | number>

/** All of an outcome but its score. `ms` is the time that the row took now, which is next to none if it was reused. */
export function describeState(state: State, start: State, expected: unknown, ms: number): Omit<Outcome, "score"> {
  const shared = new Set(nodesOf(start))
  const appends = nodesOf(state).flatMap((node) =>
    node.segment.kind === "append" && !shared.has(node) ? node.segment : [],
  )
  const variables = plain(state.variables) as Record<string, unknown>
  const sampled = appends.flatMap(({ tokens, dropped }) => [...tokens, ...dropped.map(({ token }) => token)])
  const wanted = sampled.find(isOverruled)?.candidates?.[0]?.text
  const isTruncated = appends.some(({ spans }) => spans.some(({ finish }) => finish === "length"))
  return {
    output: isRecord(expected)
      ? labelOf(Object.fromEntries(Object.keys(expected).map((name) => [name, variables[name] ?? ""])))
      : textOf(answerOf(variables, appends)),
    variables,
    tokens: state.tokenCount,
    ms: Math.round(Math.max(ms, ...appends.map(({ stats }) => stats.ms))),
    ...(wanted !== undefined && { wanted }),
    ...(isTruncated && { truncated: true }),
  }
}

/** Right if every expected variable matches. A bare value is compared with the `output`. */
export function matchExpected(state: State, expected: unknown, output: string): Pick<Outcome, "score" | "scores"> {
  if (!isRecord(expected)) return { score: Number(textOf(plain(expected)) === output) }
  const matches = Object.entries(expected).map(
    ([name, value]) => [name, Number(textOf(plain(state.get<unknown>(name))) === textOf(plain(value)))] as const,
  )
  const score = Math.min(...matches.map(([, match]) => match))
  return matches.length > 1 ? { score, scores: Object.fromEntries(matches) } : { score }
}

/** What `score` returned, as numbers. */
export function readScore(score: unknown): Pick<Outcome, "score" | "scores"> {
  if (!isRecord(score)) return { score: numberOf(score) }
  const scores = Object.entries(score).map(([name, value]) => [name, numberOf(value)] as const)
  if (scores.length === 0) fail("score returned an object with no scores in it.")
  return { score: meanOf(scores.map(([, value]) => value)), scores: Object.fromEntries(scores) }
}

/** Throws where there is nothing to compare with, as when a field's name is misspelt. */
export function checkExpected(expected: unknown): unknown {
  const values = isRecord(expected) ? Object.values(expected) : [expected]
  if (values.length > 0 && !values.includes(undefined) && !(expected instanceof Promise)) return expected
  return fail("expected must return a value for each variable, as in (row) => ({ label: row.label }).")
}

/** What is expected, spelt as an answer that matches it would be. */
export function labelOf(expected: unknown): string {
  if (!isRecord(expected)) return textOf(plain(expected))
  const parts = Object.entries(expected).map(([name, value]) => [name, textOf(plain(value))])
  return parts.length === 1 ? parts[0][1] : parts.map((part) => part.join(": ")).join(", ")
}

export function describeFailure(error: unknown): Pick<Outcome, "error" | "code"> {
  if (error instanceof EspalierError) return { error: error.message, code: error.code }
  const isNamed = error instanceof Error && error.name !== "Error"
  return { error: isNamed ? `${error.name}: ${error.message}` : messageOf(error) || "An error with no message." }
}

function answerOf(variables: Record<string, unknown>, appends: Appended[]): unknown {
  const values = Object.values(variables)
  if (values.length === 1) return values[0]
  const last = appends.findLast(({ spans }) => spans.length > 0)
  if (!last) return values.length > 0 ? variables : ""
  return last.text.slice(Math.min(...last.spans.map(({ from }) => from)), Math.max(...last.spans.map(({ to }) => to)))
}

/**
 * Two values match if this is the same for both. A table's values are strings, so 7 matches "7". White space around a
 * text and the order of an object's keys do not count.
 */
function textOf(value: unknown): string {
  if (typeof value === "string") return value.trim()
  if (Array.isArray(value)) return `[${value.map(quoted).join(", ")}]`
  if (!isRecord(value)) return String(value)
  const keys = Object.keys(value).sort()
  return `{${keys.map((key) => `${JSON.stringify(key)}: ${quoted(value[key])}`).join(", ")}}`
}

function quoted(value: unknown): string {
  const text = textOf(value)
  return typeof value !== "string" || /^(-?\d+(\.\d+)?|true|false)$/.test(text) ? text : JSON.stringify(text)
}

function plain(value: unknown): unknown {
  return typeof value === "string" ? value : JSON.parse(toJsonText(value) ?? "null")
}

function numberOf(score: unknown): number {
  if (typeof score === "boolean" || Number.isFinite(score)) return Number(score) || 0
  const got = typeof score === "string" ? JSON.stringify(score.slice(0, 40)) : String(score)
  return fail(`score must return true, false, a number or an object of those, not ${got}.`)
}
