// A parse as an automaton, so that masks are worked out for a whole grammar as they are for one regex.
import type { Tokenizer } from "../../models/tokenizer.ts"
import type { ByteSet } from "../byte-set.ts"
import { type Bracket, MatchState, type PlainText } from "../match-state.ts"
import { startsPlain } from "../plain-tokens.ts"
import { MaskBuilder } from "../rules/rules-mask.ts"
import { RulesState } from "../rules/rules-state.ts"
import { StateTable } from "../state-table.ts"
import type { TokenTrie } from "../token-trie.ts"
import { WordTrie } from "../word-trie.ts"
import { bracketOf } from "./bracket.ts"
import { Parse, type Stopped } from "./parse.ts"
import { sealedMask } from "./sealed-mask.ts"
import type { ParserStep } from "./steps.ts"
import { allowsAll, Overshoot } from "./stops.ts"
import { keyOf, mayBeDropped, type ParserThread } from "./threads.ts"

/** The automaton of one compiled grammar. Parses with the same future share a state, and so a mask. */
export class ParseAutomaton {
  readonly #table = new StateTable<string, ParseState>()

  stateOf(parse: Parse): MatchState {
    const { threads } = parse
    if (threads.length > 0 && isLastMatch(parse)) return threads[0].state!
    const key = threads.map(({ step, state, scope }) => keyOf(step, state, scope)).join(" ")
    return this.#table.get(key) ?? this.#table.add(key, new ParseState(parse, this), 600 * (threads.length + 1))
  }

  /** Where a symbol leads from a parse that has read it. */
  stateAfter(parse: Parse, read: Parse | Stopped | null): MatchState | null {
    if (read === null) return null
    return read instanceof Parse ? this.stateOf(read) : new Overshoot(this.stateOf(parse.afterStop(read, 0)))
  }
}

export class ParseState extends MatchState {
  readonly accepts: boolean
  readonly #parse: Parse
  readonly #automaton: ParseAutomaton
  #bytes?: ByteSet

  constructor(parse: Parse, automaton: ParseAutomaton) {
    super()
    this.accepts = parse.accepted() !== undefined
    this.#parse = parse
    this.#automaton = automaton
  }

  next(byte: number): MatchState | null {
    return this.#automaton.stateAfter(this.#parse, this.#parse.read(byte))
  }

  nextControl(token: string): MatchState | null {
    return this.#automaton.stateAfter(this.#parse, this.#parse.read(token))
  }

  nextControls(): string[] {
    return this.#parse.nextControls()
  }

  nextBytes(): ByteSet {
    return (this.#bytes ??= this.#parse.nextBytes())
  }

  override treatsAlike(byte: number, other: number): boolean {
    return this.#parse.threads.every(({ state }) => state?.next(byte) === state?.next(other))
  }

  /** Among literals, only the tokens that go on past the end of one need the parser. */
  override walk(trie: TokenTrie, node: number, mask: Uint32Array): number {
    const { threads } = this.#parse
    const isLiteral = (thread: ParserThread): boolean => thread.state instanceof WordTrie && !mayBeDropped(thread)
    if (!threads.every((thread) => !thread.state || isLiteral(thread))) return super.walk(trie, node, mask)
    let work = 0
    for (const { step, state, scope } of threads) {
      if (step.op !== "match") continue
      let next: MatchState | undefined
      const after = (): MatchState => (next ??= this.#automaton.stateOf(this.#parse.following(step, scope)))
      work += (state as WordTrie).walk(trie, node, mask, isEnd(step.next) ? undefined : after)
    }
    return work
  }

  override ownMask(tokenizer: Tokenizer): Uint32Array | undefined {
    return sealedMask(this, this.#parse.threads, tokenizer) ?? this.#rulesMask(tokenizer)
  }

  override bracket(rounds: number): Bracket | undefined {
    const sides = bracketOf(this.#parse.threads, rounds)
    const stateOf = (threads: ParserThread[]): MatchState => this.#automaton.stateOf(this.#parse.withThreads(threads))
    return sides && { lower: stateOf(sides.lower), upper: stateOf(sides.upper) }
  }

  override plainRoom(): number {
    // A stop or a lazy match could end the text sooner.
    const { threads } = this.#parse
    if (threads.some(({ step }) => step.op === "match" && (step.stopTokens || step.mayBeDropped))) return 0
    return threads.reduce((most, { state }) => Math.max(most, state?.plainRoom() ?? 0), 0)
  }

  override allowsWords(): boolean {
    const { threads } = this.#parse
    return !threads.some(mayBeDropped) && threads.some(({ state }) => state?.allowsWords())
  }

  override plainText(): PlainText | undefined {
    if (this.#parse.threads.some(mayBeDropped)) return undefined
    const readers = this.#parse.threads.filter(({ state }) => state && startsPlain(state.nextBytes()))
    const known = readers.map(({ state }) => state!.plainText())
    if (readers.length !== 1 || !known[0] || allowsAll(known[0])) return known.find(allowsAll)
    // What one automaton says holds for the parse, unless plain text can go on past its end.
    const [{ step, scope }] = readers
    return step.op === "match" && (step.sealed || !startsPlain(this.#parse.following(step, scope).nextBytes()))
      ? known[0]
      : undefined
  }

  /** Inside named rules, which are far faster at their own tokens than the parser, it reads only what they leave. */
  #rulesMask(tokenizer: Tokenizer): Uint32Array | undefined {
    const { threads } = this.#parse
    if (!threads.some(({ state }) => state instanceof RulesState)) return undefined
    if (threads.some(({ step }) => step.op === "match" && (step.stopTokens || step.mayBeDropped))) return undefined
    return MaskBuilder.maskOf(this, tokenizer, false, (builder) => {
      for (const { step, state, scope } of threads) {
        if (step.op !== "match") continue
        let after: MatchState | undefined
        const following = (): MatchState => (after ??= this.#automaton.stateOf(this.#parse.following(step, scope)))
        if (state instanceof RulesState) state.addTokens(builder, following)
        else builder.add(state!, following)
      }
    })
  }
}

/** Once only one automaton is left to match, the parser has nothing to add and steps aside. */
function isLastMatch({ threads: [{ step, state }, ...others] }: Parse): boolean {
  if (step.op !== "match" || step.stopTokens?.length || step.lazy || !isEnd(step.next)) return false
  // The text may end here by another option, which that automaton would not know.
  return others.every((other) => other.step.op === "accept" && state!.accepts)
}

function isEnd(step: ParserStep): boolean {
  while (step.op === "close") step = step.next
  return step.op === "accept"
}
