// Plain rules as one automaton. A terminal may end wherever it matches, so the language is exact.
import type { GrammarNode, NodeOf } from "../../grammar/nodes.ts"
import type { Tokenizer } from "../../models/tokenizer.ts"
import { spend } from "../budget.ts"
import { addBytes, type ByteSet, hasByte, noBytes } from "../byte-set.ts"
import { MatchState, type Shortcut } from "../match-state.ts"
import { literalsState } from "../parser/literals.ts"
import { shortestEnding } from "../shortest.ts"
import { StateTable } from "../state-table.ts"
import { EarleyParser, type EarleySet } from "./earley.ts"
import { Productions, type GrammarSymbol } from "./productions.ts"
import { buildMask, type MaskBuilder } from "./rules-mask.ts"
import { textAfter } from "./shortest-text.ts"
import { TerminalState } from "./terminal-state.ts"

const ENDED = literalsState([""])

/** A terminal that is under way. */
interface Scan {
  terminal: GrammarSymbol
  at: TerminalState
  origin: EarleySet
}

export class RulesAutomaton {
  readonly parser: EarleyParser
  readonly #productions: Productions
  readonly #states = new StateTable<string, RulesState>()

  /** Throws if a pattern is refused, or a plain rule has no way out. */
  constructor(node: NodeOf<"rules">) {
    this.#productions = new Productions(node)
    this.parser = new EarleyParser(this.#productions)
  }

  /** The first state for a part of the rules, unless it holds a capture or anything else that is more than text. */
  startOf(part: GrammarNode): MatchState | undefined {
    if (!this.#productions.isPlain(part)) return undefined
    return this.#productions.symbolOf(part).start ?? this.stateOf([], this.parser.start(this.#productions.whole(part)))
  }

  stateOf(scans: Scan[], set: EarleySet | undefined): RulesState {
    let key = `${set?.id}`
    for (const { terminal, at, origin } of scans) key += ` ${terminal.id},${at.state.id},${origin.id}`
    return this.#states.get(key) ?? this.#states.add(key, new RulesState(this, scans, set), 256 + 80 * scans.length)
  }
}

export class RulesState extends MatchState {
  readonly accepts: boolean
  readonly automaton: RulesAutomaton
  readonly scans: readonly Scan[]
  /** Present where a terminal may have just ended. */
  readonly set: EarleySet | undefined
  #bytes: ByteSet | undefined = undefined
  readonly #terminals: readonly GrammarSymbol[]

  constructor(automaton: RulesAutomaton, scans: Scan[], set: EarleySet | undefined) {
    super()
    const prediction = set && automaton.parser.predictionOf(set)
    this.accepts = prediction?.mayEnd ?? false
    this.automaton = automaton
    this.scans = scans
    this.set = set
    this.#terminals = prediction?.terminals ?? []
  }

  next(byte: number): MatchState | null {
    const { parser } = this.automaton
    const scans: Scan[] = []
    const sets: EarleySet[] = []
    function read(terminal: GrammarSymbol, from: TerminalState, origin: EarleySet): void {
      const at = from.next(byte)
      const isKnown = (scan: Scan): boolean => scan.at === at && scan.origin === origin && scan.terminal === terminal
      if (at.goesOn && !scans.some(isKnown)) scans.push({ terminal, at, origin })
      const after = at.accepts && parser.after(origin, terminal)
      if (after && !sets.includes(after)) sets.push(after)
    }
    for (const { terminal, at, origin } of this.scans) if (hasByte(at.bytes, byte)) read(terminal, at, origin)
    for (const terminal of this.#terminals) {
      const start = TerminalState.of(terminal.start!)
      if (hasByte(start.bytes, byte)) read(terminal, start, this.set!)
    }
    spend(4 + scans.length)
    if (scans.length === 0 && sets.length === 0) return null
    return this.automaton.stateOf(scans, sets.length > 0 ? parser.union(sets) : undefined)
  }

  nextBytes(): ByteSet {
    if (this.#bytes) return this.#bytes
    const bytes = noBytes()
    for (const { at } of this.scans) addBytes(bytes, at.bytes)
    for (const { start } of this.#terminals) addBytes(bytes, TerminalState.of(start!).bytes)
    return (this.#bytes = bytes)
  }

  override shortcuts(): Shortcut[] {
    const started = this.#terminals.map((terminal) => ({
      terminal,
      at: TerminalState.of(terminal.start!),
      origin: this.set!,
    }))
    const ways = [...this.scans, ...started].map(({ terminal, at, origin }) => {
      const [own, after] = [shortestEnding(at.state), textAfter(this.automaton.parser, origin, terminal)]
      return { own, after, length: own.length + after.length }
    })
    const { own, after } = ways.reduce((best, way) => (way.length < best.length ? way : best))
    return [[own + after.spell(), ENDED]]
  }

  override ownMask(tokenizer: Tokenizer): Uint32Array {
    return buildMask(this, tokenizer, (builder) => this.addTokens(builder))
  }

  /** `following` gives the state once these rules have ended, where a token may go on past them. */
  addTokens(builder: MaskBuilder, following?: () => MatchState): void {
    const add = builder.within(this.automaton.parser, following)
    for (const { terminal, at, origin } of this.scans) add(terminal, at.state, origin)
    for (const terminal of this.#terminals) add(terminal, terminal.start!, this.set!)
  }
}
