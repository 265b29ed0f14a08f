// Plain rules as one automaton. A terminal may end wherever it matches, so the language is exact.
import type { GrammarNode, NodeOf } from "../../grammar/nodes.ts"
import type { Tokenizer } from "../../models/tokenizer.ts"
import { spend } from "../budget.ts"
import { addBytes, type ByteSet, hasByte, noBytes } from "../byte-set.ts"
import { MatchState, type Shortcut } from "../match-state.ts"
import { literalsState } from "../parser/literals.ts"
import { shortestEnding } from "../shortest.ts"
import { StateTable } from "../state-table.ts"
import { EarleyParser, type EarleySet, mix } from "./earley.ts"
import { Productions, type GrammarSymbol } from "./productions.ts"
import { MaskBuilder, type TerminalPlace } from "./rules-mask.ts"
import { textAfter } from "./shortest-text.ts"
import { TerminalState } from "./terminal-state.ts"

const ENDED = literalsState([""])

/** A terminal that is under way. */
interface Scan {
  terminal: GrammarSymbol
  at: TerminalState
  origin: EarleySet
}

const isSame = (a: Scan, b: Scan): boolean => a.at === b.at && a.origin === b.origin && a.terminal === b.terminal

export class RulesAutomaton {
  readonly parser: EarleyParser
  readonly productions: Productions
  readonly #states = new StateTable<number, RulesState>()

  /** Throws if a pattern is refused, or a plain rule has no way out. */
  constructor(node: NodeOf<"rules">) {
    this.productions = new Productions(node)
    this.parser = new EarleyParser(this.productions)
  }

  /** The first state for a part of the rules, unless it holds a capture or anything else that is more than text. */
  startOf(part: GrammarNode): MatchState | undefined {
    if (!this.productions.isPlain(part)) return undefined
    return this.productions.symbolOf(part).start ?? this.stateOf([], this.parser.start(this.productions.whole(part)))
  }

  /** Adds a scan that has read a byte to those that go on, and where it may end, the set after it. */
  note(scan: Scan, scans: Scan[], sets: EarleySet[]): void {
    if (scan.at.goesOn && !scans.some((other) => isSame(other, scan))) scans.push(scan)
    const after = scan.at.accepts && this.parser.after(scan.origin, scan.terminal)
    if (after && !sets.includes(after)) sets.push(after)
  }

  stateOf(scans: Scan[], set: EarleySet | undefined): RulesState {
    let hash = set?.id ?? 0
    for (const { terminal, at, origin } of scans) hash = mix(mix(mix(hash, terminal.id), at.state.id), origin.id)
    const known = this.#states.get(hash)
    const isAlike = known && known.set === set && known.scans.length === scans.length
    if (isAlike && known.scans.every((scan, index) => isSame(scan, scans[index]))) return known
    return this.#states.add(hash, new RulesState(this, scans, set), 256 + 80 * scans.length)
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
    const { automaton } = this
    const scans: Scan[] = []
    const sets: EarleySet[] = []
    for (const { terminal, at, origin } of this.scans) {
      if (hasByte(at.bytes, byte)) automaton.note({ terminal, at: at.next(byte), origin }, scans, sets)
    }
    for (const terminal of this.#terminals) {
      if (!hasByte(terminal.firstBytes!, byte)) continue
      automaton.note({ terminal, at: TerminalState.of(terminal.start!).next(byte), origin: this.set! }, scans, sets)
    }
    spend(4 + scans.length)
    if (scans.length === 0 && sets.length === 0) return null
    return automaton.stateOf(scans, sets.length > 0 ? automaton.parser.union(sets) : undefined)
  }

  nextBytes(): ByteSet {
    if (this.#bytes) return this.#bytes
    const bytes = noBytes()
    for (const { at } of this.scans) addBytes(bytes, at.bytes)
    for (const { firstBytes } of this.#terminals) addBytes(bytes, firstBytes!)
    return (this.#bytes = bytes)
  }

  override shortcuts(): Shortcut[] {
    const ways = this.#places().map(({ terminal, state, origin }) => {
      const [own, after] = [shortestEnding(state), textAfter(this.automaton.parser, origin, terminal)]
      return { own, after, length: own.length + after.length }
    })
    const { own, after } = ways.reduce((best, way) => (way.length < best.length ? way : best))
    return [[own + after.text(), ENDED]]
  }

  override ownMask(tokenizer: Tokenizer): Uint32Array {
    return MaskBuilder.maskOf(this, tokenizer, this.automaton.productions.hasAsciiWords, (builder) =>
      this.addTokens(builder),
    )
  }

  /** `following` gives the state once these rules have ended, where a token may go on past them. */
  addTokens(builder: MaskBuilder, following?: () => MatchState): void {
    builder.addRules(this.automaton.parser, this.#places(), following)
  }

  #places(): TerminalPlace[] {
    const places = this.scans.map(({ terminal, at, origin }) => ({ terminal, state: at.state, origin }))
    for (const terminal of this.#terminals) places.push({ terminal, state: terminal.start!, origin: this.set! })
    return places
  }
}
