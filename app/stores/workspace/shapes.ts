// The shapes of runs and traces, for data that nobody vouches for: from the sandbox, a link, a file or the database.
import * as v from "valibot"
import { EspalierError } from "../../../engine/errors.ts"
import { checkGrammar } from "../../../engine/grammar/check.ts"
import type { GrammarNode } from "../../../engine/grammar/nodes.ts"
import type { CellRun, OutputBody } from "../../../engine/notebook/cell-run.ts"
import type { Segment, Token, TraceNode } from "../../../engine/program/trace.ts"
import type { SearchRecord } from "../../../engine/search/index.ts"

const MAX_JSON_DEPTH = 100

export type Shape<Value> = v.GenericSchema<unknown, Value>

/** Returns a copy with the known fields only, or throws an error that names the first thing amiss. */
export function conform<Value>(shape: Shape<Value>, value: unknown): Value {
  const result = v.safeParse(shape, value, { abortEarly: true })
  if (result.success) return result.output
  const path = v.getDotPath(result.issues[0]) ?? "its content"
  throw new EspalierError("invalid-argument", `${path.slice(0, 100)} is malformed`)
}

export const text = v.string()
export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
export const number = v.pipe(v.number(), v.finite())
export const maybe = v.optional
export const id = v.pipe(
  text,
  v.regex(/^[\w-]{1,64}$/),
  v.check((key) => !(key in Object.prototype)),
)
export const role = v.picklist(["system", "user", "assistant"])
export const inputValue = v.union([text, number, v.boolean()])
export const grammar: Shape<GrammarNode> = v.pipe(v.unknown(), v.transform(checkGrammar))
export const loose = v.array(
  v.object({ origin: v.picklist(["given", "forced", "generated", "marker"]), length: count }),
)
export const place = { id, parent: v.nullable(id) }

/** What displays and storage can walk without running out of stack. */
const json = v.pipe(
  v.unknown(),
  v.check((value) => nestsWithin(value, MAX_JSON_DEPTH)),
)

const candidates = v.array(v.object({ text, id: count, logProb: number, allowed: v.boolean(), bytes: maybe(text) }))

export const token: Shape<Token> = v.object({
  text,
  origin: v.picklist(["given", "forced", "generated"]),
  id: maybe(count),
  raw: maybe(text),
  bytes: maybe(text),
  control: maybe(v.literal(true)),
  logProb: maybe(number),
  candidates: maybe(candidates),
  runnersUp: maybe(candidates),
  logMass: maybe(number),
  entropy: maybe(number),
  ms: maybe(number),
  healed: maybe(count),
  heldBack: maybe(text),
  draw: maybe(count),
})

const span = v.object({
  kind: v.custom<GrammarNode["kind"]>((kind) => typeof kind === "string"),
  from: count,
  to: count,
  name: maybe(text),
  listAppend: maybe(v.boolean()),
  inferredStop: maybe(text),
  finish: v.picklist(["stop", "end", "length", "complete"]),
  stopText: text,
  tokenCount: count,
  logProb: number,
})

const note = v.variant("type", [
  v.object({ type: v.literal("remark"), text }),
  v.object({
    type: v.literal("tool"),
    name: text,
    arguments: json,
    result: text,
    failed: v.boolean(),
    trimmed: count,
    ms: number,
  }),
])

export const segment: Shape<Segment> = v.variant("kind", [
  v.object({
    kind: v.literal("append"),
    role: maybe(role),
    grammar,
    text,
    retract: count,
    tokens: v.array(token),
    spans: v.array(span),
    dropped: v.array(v.object({ token, why: v.picklist(["stop", "end", "mismatch", "length"]), at: count })),
    loose,
    stats: v.object({
      forwardPasses: count,
      cachedTokens: count,
      ms: number,
      firstTokenMs: maybe(number),
      matcherMs: number,
    }),
  }),
  v.object({ kind: v.literal("set"), name: text, value: json }),
  v.object({ kind: v.literal("remove"), name: text }),
  v.object({
    kind: v.literal("open"),
    name: maybe(text),
    label: maybe(text),
    silent: v.boolean(),
    hidden: v.boolean(),
  }),
  v.object({ kind: v.literal("close"), ms: number }),
  v.object({ kind: v.literal("note"), note }),
])

export const traceNode: Shape<TraceNode> = v.object({ ...place, segment })

/** The outputs that a cell reports itself. Questions and searches are written down by the page. */
export const cellOutput = v.variant("type", [
  v.object({ type: v.literal("log"), level: v.picklist(["log", "warn", "error"]), text }),
  v.object({ type: v.literal("value"), text, json: maybe(json) }),
  v.object({ type: v.literal("state"), node: v.nullable(id), label: maybe(text) }),
  v.object({
    type: v.literal("input"),
    name: text,
    kind: v.picklist(["string", "number", "boolean", "json"]),
    value: maybe(inputValue),
  }),
  v.object({
    type: v.literal("error"),
    name: text,
    message: text,
    code: maybe(text),
    line: maybe(count),
    column: maybe(count),
    partial: maybe(id),
  }),
])

const time = v.pipe(count, v.maxValue(8.64e15))

const searchRecord = v.object({
  query: text,
  provider: v.custom<SearchRecord["provider"]>((provider) => typeof provider === "string"),
  count: number,
  results: v.array(v.object({ title: text, url: text, snippet: text })),
  cached: v.boolean(),
  fetchedAt: time,
  ms: number,
  error: maybe(text),
})

const outputBody: Shape<OutputBody> = v.variant("type", [
  cellOutput,
  v.object({ type: v.literal("ask"), label: text, answer: maybe(text) }),
  v.object({ type: v.literal("search"), query: text, record: maybe(searchRecord) }),
])

/** A finished run, but for its nodes. */
export const runFields = {
  status: v.picklist(["done", "failed", "stopped"]),
  source: text,
  outputs: v.array(v.intersect([outputBody, v.object({ after: count })])),
  model: maybe(text),
  seed: count,
  startedAt: time,
  ms: maybe(number),
  recorded: maybe(v.literal(true)),
} satisfies { [Field in keyof CellRun]?: Shape<CellRun[Field]> }

function nestsWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true
  return depth > 0 && Object.values(value).every((item) => nestsWithin(item, depth - 1))
}
