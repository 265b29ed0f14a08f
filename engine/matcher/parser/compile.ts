import { EspalierError } from "../../errors.ts"
import { checkGrammar } from "../../grammar/check.ts"
import { childrenOf, isBareSequence, type GrammarNode, type NodeOf, type Stop } from "../../grammar/nodes.ts"
import { jsonState } from "../json/index.ts"
import type { MatchState } from "../match-state.ts"
import { anyText, regexState } from "../regex/index.ts"
import { quoteState, substringState } from "../substring.ts"
import { groupByPriority, literalsState } from "./literals.ts"
import type { Fork, Loop, Match, SpanRule, ParserStep } from "./steps.ts"
import { inferStop, stopState } from "./stops.ts"

export const DEFAULT_MAX_TOKENS = 500

/** Compiles a grammar to its first step, or refuses it. `isControl` says which control tokens the model has. */
export function compile(grammar: GrammarNode, isControl: (token: string) => boolean): ParserStep {
  return new Compiler(checkGrammar(grammar), isControl).first
}

/** Each grammar is compiled knowing the step that follows it, so sequences go from last to first. */
class Compiler {
  readonly first: ParserStep
  readonly #isControl: (token: string) => boolean
  readonly #given: Set<GrammarNode>
  readonly #rules = new Map<number, Fork | undefined>()
  /** A grammar that is used in several places has one automaton, and so one set of masks. */
  readonly #automata = new Map<GrammarNode, MatchState>()
  #steps = 0
  #stops = 0

  constructor(grammar: GrammarNode, isControl: (token: string) => boolean) {
    this.#isControl = isControl
    this.#given = new Set(grammar.kind === "sequence" ? grammar.items : [])
    this.first = this.#node(grammar, { id: this.#steps++, op: "accept" })
  }

  #node(node: GrammarNode, next: ParserStep): ParserStep {
    if (!hasSpan(node)) return this.#content(node, next)
    const free = node.kind === "think" || (node.kind === "gen" && !node.pattern)
    const span: SpanRule = { node, free, maxTokens: node.maxTokens ?? (free ? DEFAULT_MAX_TOKENS : Infinity) }
    // With no token to write a stop in, waiting for one would block the way to whatever follows.
    if (node.kind === "gen" && node.maxTokens === 0) node = { ...node, stops: [] }
    if (node.kind === "gen" && free && !node.stops) {
      span.inferredStop = inferStop(literalAt(next))
      if (span.inferredStop) node = { ...node, stops: [{ kind: "text", text: span.inferredStop }] }
    }
    const content = this.#content(node, { id: this.#steps++, op: "close", next })
    return { id: this.#steps++, op: "open", span, next: content }
  }

  #content(node: GrammarNode, next: ParserStep): ParserStep {
    switch (node.kind) {
      case "literal":
        return { ...this.#match(literalsState([node.text]), next), literal: node.text, given: this.#given.has(node) }
      case "gen": {
        const body = this.#automaton(node, () => (node.pattern ? regexState(node.pattern) : anyText()))
        return node.stops?.length ? this.#until(body, node.stops, next) : this.#match(body, next)
      }
      case "think":
        if (node.until) return this.#until(anyText(), [{ kind: "special", token: node.until }], next)
        throw new EspalierError("unsupported", "think() must come first in an assistant turn of a reasoning model.")
      case "regex":
        return this.#match(
          this.#automaton(node, () => regexState(node.pattern)),
          next,
        )
      case "substring":
        return this.#match(
          this.#automaton(node, () => substringState(node.text, node.chunk)),
          next,
        )
      case "quote":
        return this.#match(
          this.#automaton(node, () => quoteState(node)),
          next,
        )
      case "json": {
        const start = this.#automaton(node, () => jsonState(node.schema, node))
        return { ...this.#match(start, next), sealed: true }
      }
      case "special":
        return {
          id: this.#steps++,
          op: "control",
          token: this.#control(node.token),
          given: this.#given.has(node),
          next,
        }
      case "sequence":
        return node.items.reduceRight((after, item) => this.#node(item, after), next)
      case "select":
        return this.#select(node, next)
      case "repeat":
        return this.#repeat(node, next)
      case "rule":
        return { id: this.#steps++, op: "call", rule: this.#rule(node), next }
      case "ref": {
        const rule = this.#rules.get(node.rule)
        if (rule) return { id: this.#steps++, op: "call", rule, next }
        throw new EspalierError("invalid-argument", "The `self` of recursive() was used outside its definition.")
      }
    }
  }

  #match(start: MatchState, next: ParserStep): Match {
    return { id: this.#steps++, op: "match", start, next }
  }

  #until(body: MatchState, stops: Stop[], next: ParserStep): Match {
    const stopTokens = stops.flatMap((stop) => (stop.kind === "special" ? [this.#control(stop.token)] : []))
    this.#stops++
    return { ...this.#match(stopState(body, stops), next), stopTokens }
  }

  /** Neighbouring literals share an automaton, so a long list costs no more threads than a short one. */
  #select({ options }: NodeOf<"select">, next: ParserStep): ParserStep {
    if (options.length === 0) throw new EspalierError("empty-grammar", "select() has no options.")
    const runs: (GrammarNode | string[])[] = []
    for (const option of options) {
      const last = runs.at(-1)
      if (option.kind !== "literal") runs.push(option)
      else if (Array.isArray(last)) last.push(option.text)
      else runs.push([option.text])
    }
    const steps = runs.flatMap((run) =>
      Array.isArray(run)
        ? groupByPriority(run).map((texts) => this.#match(literalsState(texts), next))
        : [this.#node(run, next)],
    )
    return steps.length === 1 ? steps[0] : { id: this.#steps++, op: "fork", options: steps }
  }

  #repeat({ item, min, max = Infinity, separator }: NodeOf<"repeat">, next: ParserStep): Loop {
    if (min > max) throw new EspalierError("empty-grammar", "The min of repeat() is above its max.")
    const stops = this.#stops
    const first = this.#node(item, { id: this.#steps++, op: "iterated" })
    const again = separator ? this.#node(separator, first) : first
    return { id: this.#steps++, op: "loop", min, max, first, again, hasStops: this.#stops > stops, next }
  }

  #rule(node: NodeOf<"rule">): Fork {
    if (!canFinish(node, [])) {
      throw new EspalierError("empty-grammar", "recursive() has no way out: every option contains the rule itself.")
    }
    const rule: Fork = { id: this.#steps++, op: "fork", options: [] }
    const shadowed = this.#rules.get(node.rule)
    this.#rules.set(node.rule, rule)
    rule.options.push(this.#node(node.body, { id: this.#steps++, op: "return" }))
    this.#rules.set(node.rule, shadowed)
    return rule
  }

  #automaton(node: GrammarNode, build: () => MatchState): MatchState {
    const start = this.#automata.get(node) ?? build()
    this.#automata.set(node, start)
    return start
  }

  #control(token: string): string {
    if (this.#isControl(token)) return token
    throw new EspalierError("unsupported", `special(${JSON.stringify(token)}): this model has no such control token.`)
  }
}

/** A bare sequence needs no span: it ends with its last item, and has nothing to record. */
function hasSpan(node: GrammarNode): boolean {
  return !isBareSequence(node) && node.kind !== "literal" && node.kind !== "ref"
}

function literalAt(step: ParserStep): string {
  while (step.op === "open" || step.op === "close") step = step.next
  return (step.op === "match" && step.literal) || ""
}

/** Whether some text matches without entering one of the `open` rules again. */
function canFinish(node: GrammarNode, open: number[]): boolean {
  switch (node.kind) {
    case "ref":
      return !open.includes(node.rule)
    case "rule":
      return canFinish(node.body, [...open, node.rule])
    case "select":
      return node.options.some((option) => canFinish(option, open))
    case "repeat":
      return childrenOf(node).every((child, index) => index >= node.min || canFinish(child, open))
    default:
      return childrenOf(node).every((child) => canFinish(child, open))
  }
}
