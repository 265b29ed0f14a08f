// A compiled grammar: a graph of steps, in which automata match the text and the rest only says what comes next.
import type { GrammarNode } from "../../grammar/nodes.ts"
import type { MatchState } from "../match-state.ts"

/** What a grammar is spelled with: a byte, or a control token by name. */
export type Letter = number | string

/** A grammar whose match is recorded, limited or sampled in its own way. */
export interface SpanRule {
  node: GrammarNode
  maxTokens: number
  /** Any text will do: a `gen` with no regex, or a thought. */
  free: boolean
  inferredStop?: string
}

export type Step = Match | Control | Fork | Open | Close | Loop | Iterated | Call | Return | Accept

interface Numbered {
  id: number
}

export interface Match extends Numbered {
  op: "match"
  start: MatchState
  /** For fixed text. */
  literal?: string
  /** The literal is the append's own, not part of a grammar in it. */
  given?: boolean
  /** For a `gen` with stops, which text alone never leaves: the control tokens among them. */
  stopTokens?: string[]
  /** No plain text leads out of a state that has a `plainText`, so that holds whatever follows. */
  sealed?: boolean
  next: Step
}

export interface Control extends Numbered {
  op: "control"
  token: string
  given: boolean
  next: Step
}

/** Earlier options have priority. */
export interface Fork extends Numbered {
  op: "fork"
  options: Step[]
}

export interface Open extends Numbered {
  op: "open"
  span: SpanRule
  next: Step
}

export interface Close extends Numbered {
  op: "close"
  next: Step
}

export interface Loop extends Numbered {
  op: "loop"
  min: number
  max: number
  /** The first iteration, and the later ones, which start with the separator. Both end in `Iterated`. */
  first: Step
  again: Step
  /** Whether it holds a `gen` with stops. */
  hasStops: boolean
  next: Step
}

export interface Iterated extends Numbered {
  op: "iterated"
}

export interface Call extends Numbered {
  op: "call"
  /** Ends in `Return`. */
  rule: Fork
  next: Step
}

export interface Return extends Numbered {
  op: "return"
}

export interface Accept extends Numbered {
  op: "accept"
}
