// What a run leaves behind, as plain JSON that displays without a tokenizer.
import type { GrammarNode, Role } from "../grammar/nodes.ts"

export const TRACE_VERSION = 1

export type { Role }

/** `given` is the program's own text, `forced` the only way on in a grammar, `generated` the model's choice. */
export type Origin = "given" | "forced" | "generated"

export interface Candidate {
  /** Bytes that are no whole character are shown as `\xF0`. */
  text: string
  id: number
  /** Before masking. */
  logProb: number
  allowed: boolean
  /** In hexadecimal, where they are not those of `text`. Empty for a control token. */
  bytes?: string
}

export interface Token {
  /**
   * What it adds to the state's `text`, so the tokens' texts join up to that. Role markers add nothing, and of the
   * tokens that share one character the last has it.
   */
  text: string
  origin: Origin
  id?: number
  /** Its spelling in the raw prompt, where that is not `text`: it is part of a role marker, or of a character. */
  raw?: string
  /** In hexadecimal, where they are not whole characters. */
  bytes?: string
  control?: true
  /** Before masking. This and the fields below belong to sampled tokens. */
  logProb?: number
  /** The model's best ten before masking, best first. */
  candidates?: Candidate[]
  /** The best allowed tokens beyond those, where fewer than three of the ten are allowed. */
  runnersUp?: Candidate[]
  /** The log of the probability that survived the mask. After masking, a token has `exp(logProb - logMass)`. */
  logMass?: number
  /** Of the model's scores before masking, in nats. */
  entropy?: number
  ms?: number
  /** How many of its bytes were given or forced, and held back for the model to spell. */
  healed?: number
  /** In hexadecimal: all the bytes that were held back, where it spells only some of them. */
  heldBack?: string
  /** Its place among the tokens that its append sampled, counting the dropped ones. */
  draw?: number
}

/** A sampled token that is not in the context as it was sampled. */
export interface Dropped {
  /** The token whole; its `text` is its full spelling. */
  token: Token
  /**
   * A stop cut or removed it; it is an end token; it did not continue an append that could end; or `maxTokens` fell
   * inside its character.
   */
  why: "stop" | "end" | "mismatch" | "length"
  /** Where it would have stood, in the segment's text. */
  at: number
}

/** A stop matched; the model ended it; it reached `maxTokens`; or its grammar allowed no more. */
export type Finish = "stop" | "end" | "length" | "complete"

export interface SpanInfo {
  finish: Finish
  /** The text of the stop that matched, or "". */
  stopText: string
  tokenCount: number
  /** The sum over its generated tokens, before masking. */
  logProb: number
}

/** The text that one grammar matched. Kept for each that is named, and for each `gen`, `select` and the like. */
export interface Span extends SpanInfo {
  kind: GrammarNode["kind"]
  /** In the segment's text, in UTF-16 units. A `suffix` is outside the span. */
  from: number
  to: number
  name?: string
  listAppend?: boolean
  /** The stop that it took from the literal after it. */
  inferredStop?: string
}

/** Bytes at the end of the context that are not final: they are tokenized again with whatever follows them. */
export interface LooseBytes {
  origin: Origin | "marker"
  length: number
}

export interface AppendStats {
  forwardPasses: number
  /** Context tokens that the first pass found in the back end's cache. */
  cachedTokens: number
  ms: number
  /** Until the first sampled token. Absent if none was. */
  firstTokenMs?: number
  matcherMs: number
}

/** What one append did. */
export interface Appended {
  kind: "append"
  /** The turn that it opened, if it did. */
  role?: Role
  /** What was asked for: a `sequence` whose own literals are the given text. */
  grammar: GrammarNode
  text: string
  /** How many of the parent's last tokens are taken back, before `tokens` are added. */
  retract: number
  tokens: Token[]
  /** In the order in which they closed, which is the order in which captures apply. */
  spans: Span[]
  dropped: Dropped[]
  /** The decoder's own, for the next append. */
  loose: LooseBytes[]
  stats: AppendStats
}

/** Something that happened beside the text and is shown in the transcript. The model never sees it. */
export type Note =
  | { type: "remark"; text: string }
  | { type: "tool"; name: string; arguments: unknown; result: string; failed: boolean; trimmed: number; ms: number }

/** A state is its parent and one of these. */
export type Segment =
  | Appended
  | { kind: "set"; name: string; value: unknown }
  | { kind: "remove"; name: string }
  /** Opens a block, which the next unmatched `close` ends. `label` is shown where there is no `name`. */
  | { kind: "open"; name?: string; label?: string; silent: boolean; hidden: boolean }
  | { kind: "close"; ms: number }
  | { kind: "note"; note: Note }

/** One state as data. `parent` is null for a child of the empty state. */
export interface TraceNode {
  id: string
  parent: string | null
  segment: Segment
}

/** A change to the tokens of an append that is under way. */
export interface TokenDelta {
  /** How many tokens to take back first. It may reach into the parent's. */
  retract: number
  tokens: Token[]
}

/** What a display hears. An append sends `begin`, any number of `tokens`, and then `node` with the same id. */
export type TraceEvent =
  | { type: "begin"; id: string; parent: string | null; role?: Role }
  | ({ type: "tokens"; id: string } & TokenDelta)
  | ({ type: "node" } & TraceNode)
