// What a program leaves behind, as plain JSON that displays without a tokenizer. Each type is derived from its schema.
import * as v from "valibot"
import type { ErrorCode } from "../errors.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { count, flag, id, json, logProb, number, text } from "../schema.ts"
import { role, type Role } from "./messages.ts"
import { grammar, toolUse } from "./tool-use.ts"

export { grammar, role, type Role }
const errorCode = v.custom<ErrorCode>((code) => typeof code === "string")

/** `given` is the program's own text, `forced` the only way on in a grammar, `generated` the model's choice. */
export type Origin = v.InferOutput<typeof origin>
export const origin = v.picklist(["given", "forced", "generated"])

export interface Candidate extends v.InferOutput<typeof candidate> {}
const candidate = v.object({
  /** Bytes that are no whole character are shown as `\xF0`. */
  text,
  id: count,
  /** Before masking. */
  logProb,
  allowed: v.boolean(),
  /** In hexadecimal, where they are not those of `text`. Empty for a control token. */
  bytes: v.optional(text),
})

export interface Token extends v.InferOutput<typeof tokenFields> {}
const tokenFields = v.object({
  /**
   * What it adds to the state's `text`, so the tokens' texts join up to that. Role markers add nothing, and of the
   * tokens that share one character the last has it.
   */
  text,
  origin,
  id: v.optional(count),
  /** Its spelling in the raw prompt, where that is not `text`: it is part of a role marker, or of a character. */
  raw: v.optional(text),
  /** In hexadecimal, where they are not whole characters. */
  bytes: v.optional(text),
  control: flag,
  /** Before masking. This and the fields below belong to sampled tokens. */
  logProb: v.optional(logProb),
  /** The model's best ten before masking, best first. */
  candidates: v.optional(v.array(candidate)),
  /** The best allowed tokens beyond those, where fewer than three of the ten are allowed. */
  runnersUp: v.optional(v.array(candidate)),
  /** The log of the probability that survived the mask. After masking, a token has `exp(logProb - logMass)`. */
  logMass: v.optional(logProb),
  /** Of the model's scores before masking, in nats. */
  entropy: v.optional(number),
  ms: v.optional(number),
  /** How many of its bytes were given or forced, and held back for the model to generate. */
  healed: v.optional(count),
  /** In hexadecimal: all the bytes that were held back, where it has only some of them. */
  heldBack: v.optional(text),
  /** Its place among the tokens that its append sampled, counting the dropped ones. */
  draw: v.optional(count),
  /** The option of a `select` that was chosen here as a whole. This token and the next ones spell it. */
  option: v.optional(text),
})
export const token: v.GenericSchema<unknown, Token> = tokenFields

/** A sampled token that is not in the context as it was sampled. */
export interface Dropped extends v.InferOutput<typeof dropped> {}
const dropped = v.object({
  /** The token whole; its `text` is its full spelling. */
  token,
  /**
   * A stop cut or removed it; it is an end token; it did not continue an append that could end; or `maxTokens` fell
   * inside its character.
   */
  why: v.picklist(["stop", "end", "mismatch", "length"]),
  /** Where it would have stood, in the segment's text. */
  at: count,
})

/** A stop matched; the model ended it; it reached `maxTokens`; or its grammar allowed no more. */
export type Finish = SpanInfo["finish"]

export interface SpanInfo extends v.InferOutput<typeof spanInfo> {}
const spanInfo = v.object({
  finish: v.picklist(["stop", "end", "length", "complete"]),
  /** The text of the stop that matched, or "". */
  stopText: text,
  tokenCount: count,
  /**
   * The sum over its generated tokens, before masking. Forced tokens are not scored, so this may be far above the log
   * probability of the whole text, which `rank` gives.
   */
  logProb,
})

/** The text that one grammar matched. Kept for each that is named, and for each `gen`, `select` and the like. */
export interface Span extends v.InferOutput<typeof span> {}
const span = v.object({
  kind: v.custom<GrammarNode["kind"]>((kind) => typeof kind === "string"),
  /** In the segment's text, in UTF-16 units. A `suffix` is outside the span. */
  from: count,
  to: count,
  name: v.optional(text),
  listAppend: v.optional(v.boolean()),
  /** The stop that it took from the literal after it. */
  inferredStop: v.optional(text),
  ...spanInfo.entries,
})

/** Bytes at the end of the context that are not final: they are tokenized again with whatever follows them. */
export interface LooseBytes extends v.InferOutput<typeof looseBytes> {}
export const looseBytes = v.object({ origin: v.picklist([...origin.options, "marker"]), length: count })

/** Replaces `remove` of a state's tokens, from the one at `at`, with others that have the same text. */
export interface TokenEdit extends v.InferOutput<typeof tokenEdit> {}
const tokenEdit = v.object({ at: count, remove: count, tokens: v.array(token) })

export type AppendStats = Appended["stats"]

/** What one append did. */
export interface Appended extends v.InferOutput<typeof appended> {}
export const appended = v.object({
  kind: v.literal("append"),
  /** The turn that it opened, if it did. */
  role: v.optional(role),
  /** A `sequence` whose own literals are the given text. A `think` stands between the model's markers for one. */
  grammar,
  text,
  /** How many of the parent's last tokens are taken back, before `tokens` are added. */
  retract: count,
  tokens: v.array(token),
  /** In the order in which they closed, which is the order in which captures apply. */
  spans: v.array(span),
  dropped: v.array(dropped),
  /** The decoder's own, for the next append. */
  loose: v.array(looseBytes),
  stats: v.object({
    forwardPasses: count,
    /** Context tokens that the first pass found in the back end's cache. */
    cachedTokens: count,
    ms: number,
    /** Until the first sampled token. Absent if none was. */
    firstTokenMs: v.optional(number),
    matcherMs: number,
  }),
  ...toolUse.entries,
  /** With `choice`: the grammar that was asked for, since `grammar` has the calls too. */
  answer: v.optional(grammar),
  /** With `tools`: what listing them changed in the parent's tokens, in order. */
  edits: v.optional(v.array(tokenEdit)),
  /** The calls in `message` that a server made although they do not fit, with the reason for the model. */
  invalidCalls: v.optional(v.array(v.object({ index: count, problem: text }))),
  /** In a run's record: the model that made it, where that is not the notebook's own. */
  model: v.optional(text),
  /** In a run's record: why it did not finish. */
  failure: v.optional(v.object({ code: errorCode, message: text })),
})

/** Something that happened beside the text and is shown in the transcript. The model never sees it. */
export type Note = v.InferOutput<typeof note>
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

/** A state is its parent and one of these. */
export type Segment = v.InferOutput<typeof segment>
const segment = v.variant("kind", [
  appended,
  v.object({ kind: v.literal("set"), name: text, value: json }),
  v.object({ kind: v.literal("remove"), name: text }),
  // Opens a block, which the next unmatched `close` ends. `label` is shown where there is no `name`.
  v.object({
    kind: v.literal("open"),
    name: v.optional(text),
    label: v.optional(text),
    silent: v.boolean(),
    hidden: v.boolean(),
    /** It never closes, and the states in it are not shown. */
    scratch: flag,
  }),
  v.object({ kind: v.literal("close"), ms: number }),
  v.object({ kind: v.literal("note"), note }),
])

/** One state as data. `parent` is null for a child of the empty state. */
export interface TraceNode extends v.InferOutput<typeof traceNode> {}
export const traceNode = v.object({ id, parent: v.nullable(id), segment })

/** How far some long work has come. */
export interface Progress extends v.InferOutput<typeof progress> {}
export const progress = v.object({ label: text, share: number })

/** A change to the tokens of an append that is under way: take back `retract`, perhaps the parent's, and add `tokens`. */
export type TokenDelta = Pick<Appended, "retract" | "tokens">

/** What a display hears. An append sends `begin`, any number of `tokens`, and then `node` with the same id. */
export type TraceEvent =
  | { type: "begin"; id: string; parent: string | null; role?: Role }
  | ({ type: "tokens"; id: string } & TokenDelta)
  | ({ type: "node" } & TraceNode)

/** Adds `delta` to the `sum` of the deltas before it, in place. */
export function accumulate(sum: TokenDelta, delta: TokenDelta): void {
  sum.retract += Math.max(0, delta.retract - sum.tokens.length)
  sum.tokens.length = Math.max(0, sum.tokens.length - delta.retract)
  for (const each of delta.tokens) sum.tokens.push(each)
}

/** A list with one item for each token, after the `edits`. */
export function applyEdits<Item>(items: Item[], edits: TokenEdit[], toItem: (token: Token) => Item): Item[] {
  let from = 0
  const edited = edits.flatMap(({ at, remove, tokens }) => {
    const kept = items.slice(from, at)
    from = Math.max(from, at + remove)
    return [...kept, ...tokens.map(toItem)]
  })
  return edited.concat(items.slice(from))
}

/** An append that has made nothing yet. */
export function emptyAppend(fields: Partial<Appended> = {}): Appended {
  const stats = { forwardPasses: 0, cachedTokens: 0, ms: 0, matcherMs: 0 }
  const nothing = { text: "", retract: 0, tokens: [], spans: [], dropped: [], loose: [], stats }
  return { kind: "append", grammar: { kind: "sequence", items: [] }, ...nothing, ...fields }
}
