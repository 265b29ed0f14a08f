// A compiled grammar: a graph of steps, in which automata match the text and the rest only says what comes next.
import type { GrammarNode } from "../../grammar/nodes.ts"
import type { MatchState } from "../match-state.ts"

/** What a grammar reads: a byte, or a control token by name. */
export type InputSymbol = number | string

/** A grammar whose match is recorded, limited or sampled in its own way. */
export interface SpanRule {
  node: GrammarNode
  maxTokens: number
  /** Any text will do: a `gen` with no regex, or a thought. */
  free: boolean
  inferredStop?: string
}

export type ParserStep = Match | Control | Fork | Open | Close | Loop | Iterated | RuleCall | Return | Accept

interface Numbered {
  id: number
}

interface ReadingStep extends Numbered {
  /** The name of the rule that it was written in. */
  ruleName?: string
}

export interface Match extends ReadingStep {
  op: "match"
  start: MatchState
  /** It ends at its first match, and the threads that have not ended such a match there are dropped. */
  lazy?: boolean
  /** The grammar has a lazy match, so this automaton may allow text that the parse does not. */
  mayBeDropped?: boolean
  /** For fixed text. */
  literal?: string
  /** The literal is the append's own, not part of a grammar in it. */
  given?: boolean
  /** For a `gen` with stops, which text alone never leaves: the control tokens among them. */
  stopTokens?: string[]
  /** No plain text leads out of a state that has a `plainText`, so that holds whatever follows. */
  sealed?: boolean
  next: ParserStep
}

interface Control extends ReadingStep {
  op: "control"
  token: string
  given: boolean
  next: ParserStep
}

/** Earlier options have priority. */
export interface Fork extends Numbered {
  op: "fork"
  options: ParserStep[]
}

interface Open extends Numbered {
  op: "open"
  span: SpanRule
  next: ParserStep
}

interface Close extends Numbered {
  op: "close"
  next: ParserStep
}

export interface Loop extends Numbered {
  op: "loop"
  min: number
  max: number
  /** The first iteration, and the later ones, which start with the separator. Both end in `Iterated`. */
  first: ParserStep
  again: ParserStep
  /** Whether it holds a `gen` with stops. */
  hasStops: boolean
  next: ParserStep
}

interface Iterated extends Numbered {
  op: "iterated"
}

export interface RuleCall extends Numbered {
  op: "call"
  /** Ends in `Return`. */
  rule: Fork
  next: ParserStep
}

interface Return extends Numbered {
  op: "return"
}

interface Accept extends Numbered {
  op: "accept"
}
