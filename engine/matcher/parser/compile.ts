import { EspalierError } from "../../errors.ts"
import { checkGrammar } from "../../grammar/check.ts"
import { defines, isBareSequence, UNNAMED_RULE, type GrammarNode, type NodeOf, type Stop } from "../../grammar/nodes.ts"
import { hasOptions } from "../../grammar/options.ts"
import { noWayOut } from "../../grammar/rule-graph.ts"
import { jsonState } from "../json/index.ts"
import type { MatchState } from "../match-state.ts"
import { anyText, regexState } from "../regex/index.ts"
import { RulesAutomaton } from "../rules/rules-state.ts"
import { quoteState, substringState } from "../substring.ts"
import { groupByPriority, literalsState } from "./literals.ts"
import type { Fork, Loop, Match, SpanRule, ParserStep } from "./steps.ts"
import { inferStop, stopState, Unstopped } from "./stops.ts"
import { ruleWithNoWayOut } from "./way-out.ts"

const DEFAULT_MAX_TOKENS = 500

/** Compiles a grammar to its first step, or refuses it. `isControl` says which control tokens the model has. */
export function compile(grammar: GrammarNode, isControl: (token: string) => boolean): ParserStep {
  return new Compiler(checkGrammar(grammar), isControl, "tokens").first
}

/** For explanations: the same language, far slower, but each step knows the rule that it is from. */
export function compileByRule(grammar: GrammarNode): ParserStep {
  return new Compiler(checkGrammar(grammar), () => true, "rules").first
}

/** As `compileByRule`, for the texts that an append may leave: its stops have been taken out of those. */
export function compileForText(grammar: GrammarNode): ParserStep {
  return new Compiler(checkGrammar(grammar), () => true, "text").first
}

type Purpose = "tokens" | "rules" | "text"

/** The rules that a `ref` can see. */
interface RuleScope {
  node: NodeOf<"rule" | "rules">
  /** Those that have been referred to. */
  rules: Map<string | number, Fork>
  /** Matches those parts of named rules that are only text. */
  automaton?: RulesAutomaton
  outer?: RuleScope
  /** The named rule that `node` stands in. */
  ruleName?: string
}

interface RuleDefinition {
  body: GrammarNode
  scope: RuleScope
  ruleName?: string
}

/** Each grammar is compiled knowing the step that follows it, so sequences go from last to first. */
class Compiler {
  readonly first: ParserStep
  readonly #isControl: (token: string) => boolean
  readonly #purpose: Purpose
  readonly #given: Set<GrammarNode>
  /** A rule is compiled once, after the grammar that first refers to it. */
  readonly #definitions = new Map<Fork, RuleDefinition>()
  readonly #scopes = new Map<GrammarNode, RuleScope>()
  readonly #matches: Match[] = []
  /** A grammar that is used in several places has one automaton, and so one set of masks. */
  readonly #automata = new Map<GrammarNode, MatchState>()
  #within?: RuleDefinition
  #steps = 0
  #stops = 0

  constructor(grammar: GrammarNode, isControl: (token: string) => boolean, purpose: Purpose) {
    this.#isControl = isControl
    this.#purpose = purpose
    this.#given = new Set(grammar.kind === "sequence" ? grammar.items : [])
    this.first = this.#node(grammar, { id: this.#steps++, op: "accept" })
    for (const [rule, definition] of this.#definitions) {
      this.#within = definition
      rule.options.push(this.#node(definition.body, { id: this.#steps++, op: "return" }))
    }
    const endless = ruleWithNoWayOut([...this.#definitions.keys()])
    if (endless) {
      const { scope, ruleName } = this.#definitions.get(endless)!
      throw noWayOut(scope.node.kind === "rules" ? ruleName : undefined)
    }
    if (this.#matches.some(({ lazy }) => lazy)) for (const match of this.#matches) match.mayBeDropped = true
  }

  #node(node: GrammarNode, next: ParserStep): ParserStep {
    const joined = node.kind !== "literal" && this.#within?.scope.automaton?.startOf(node)
    if (joined) return this.#match(joined, next)
    if (!hasSpan(node, this.#within?.ruleName)) return this.#content(node, next)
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
        return this.#match(literalsState([node.text]), next, { literal: node.text, given: this.#given.has(node) })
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
          { lazy: node.lazy },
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
        return this.#match(start, next, { sealed: true })
      }
      case "special":
        return {
          id: this.#steps++,
          op: "control",
          token: this.#control(node.token),
          given: this.#given.has(node),
          ruleName: this.#within?.ruleName,
          next,
        }
      case "tokens":
        throw new EspalierError(
          "unsupported",
          "A grammar that names tokens by id, or leaves some out, needs a local model.",
        )
      case "sequence":
        return node.items.reduceRight((after, item) => this.#node(item, after), next)
      case "select":
        return this.#select(node, next)
      case "repeat":
        return this.#repeat(node, next)
      case "rule":
        return this.#call(this.#scopeOf(node), node.rule, next)
      case "rules":
        if (Object.hasOwn(node.rules, node.start)) return this.#call(this.#scopeOf(node), node.start, next)
        throw new EspalierError("invalid-argument", `The grammar has no rule "${node.start}" to start with.`)
      case "ref":
        return this.#call(this.#scopeFor(node), node.rule, next)
    }
  }

  #match(start: MatchState, next: ParserStep, fields?: Partial<Match>): Match {
    const match: Match = { id: this.#steps++, op: "match", start, next, ruleName: this.#within?.ruleName, ...fields }
    this.#matches.push(match)
    return match
  }

  #until(body: MatchState, stops: Stop[], next: ParserStep): Match {
    if (this.#purpose === "text") {
      const suffixes = stops.flatMap((stop) => (stop.kind !== "special" && stop.keep ? [stop] : []))
      const options = suffixes.map((stop) =>
        this.#match(stop.kind === "text" ? literalsState([stop.text]) : regexState(stop.pattern), next),
      )
      if (suffixes.length < stops.length) options.push(this.#match(literalsState([""]), next))
      return this.#match(new Unstopped(stopState(body, stops)), { id: this.#steps++, op: "fork", options })
    }
    const stopTokens = stops.flatMap((stop) => (stop.kind === "special" ? [this.#control(stop.token)] : []))
    this.#stops++
    return this.#match(stopState(body, stops), next, { stopTokens })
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

  #call(scope: RuleScope, name: string | number, next: ParserStep): ParserStep {
    const joined =
      scope.node.kind === "rules" && scope.automaton?.startOf({ kind: "ref", rule: name, scope: scope.node.scope })
    if (joined) return this.#match(joined, next)
    // The rule may not have been compiled yet, and may hold stops.
    this.#stops++
    let rule = scope.rules.get(name)
    if (!rule) {
      scope.rules.set(name, (rule = { id: this.#steps++, op: "fork", options: [] }))
      const body = scope.node.kind === "rule" ? scope.node.body : scope.node.rules[name]
      const isNamed = typeof name === "string" && !name.startsWith(UNNAMED_RULE)
      this.#definitions.set(rule, { body, scope, ruleName: isNamed ? name : scope.ruleName })
    }
    return { id: this.#steps++, op: "call", rule, next }
  }

  #scopeOf(node: NodeOf<"rule" | "rules">): RuleScope {
    const { scope: outer, ruleName } = this.#within ?? {}
    const known = node.kind === "rules" && this.#scopes.get(node)
    if (known && known.outer === outer) return known
    const isJoined = this.#purpose === "tokens" && node.kind === "rules" && node.start !== UNNAMED_RULE
    const scope = {
      node,
      rules: new Map(),
      automaton: isJoined ? new RulesAutomaton(node) : undefined,
      outer,
      ruleName,
    }
    this.#scopes.set(node, scope)
    return scope
  }

  #scopeFor(ref: NodeOf<"ref">): RuleScope {
    for (let scope = this.#within?.scope; scope; scope = scope.outer) if (defines(scope.node, ref)) return scope
    const subject = typeof ref.rule === "number" ? "The `self` of recursive()" : `The rule "${ref.rule}"`
    throw new EspalierError("invalid-argument", `${subject} was used outside its definition.`)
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

/** Inside a named rule, these need options to have a span, or a program's text would have thousands. */
const STRUCTURE = new Set(["sequence", "select", "repeat", "regex"])

/** A bare sequence needs no span: it ends with its last item, and has nothing to record. */
function hasSpan(node: GrammarNode, ruleName: string | undefined): boolean {
  if (ruleName !== undefined && STRUCTURE.has(node.kind)) return hasOptions(node)
  return !isBareSequence(node) && node.kind !== "literal" && node.kind !== "ref"
}

function literalAt(step: ParserStep): string {
  while (step.op === "open" || step.op === "close") step = step.next
  return (step.op === "match" && step.literal) || ""
}
