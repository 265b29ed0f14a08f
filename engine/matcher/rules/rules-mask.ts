// The mask of plain rules: the parser follows the tree of what each terminal leaves of the tokens, and no bytes.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { spend, withinBudget } from "../budget.ts"
import { MaskCache } from "../mask-cache.ts"
import type { MatchState } from "../match-state.ts"
import { trieOf } from "../token-trie.ts"
import { addDuplicates } from "../trie-walk.ts"
import type { EarleyParser, EarleySet } from "./earley.ts"
import type { GrammarSymbol } from "./productions.ts"
import { TerminalTokens } from "./terminal-tokens.ts"
import type { Reading, Remainder } from "./terminal-walk.ts"

/** A mask of fewer readings than this is kept only once it is wanted a second time. */
const WORTH_KEEPING = 40
/** Past this many bytes of a token, there are mostly rows of punctuation, whose sets are seldom met again. */
const DEEP = 4

interface RulesScratch {
  cache: MaskCache
  tokens: TerminalTokens
  /** For grammars in which no word goes on beyond ASCII. */
  asciiTokens: TerminalTokens
}

/** A terminal's automaton, and the set at which it began. */
export interface TerminalPlace {
  terminal: GrammarSymbol
  state: MatchState
  origin: EarleySet
}

const workspaces = new WeakMap<Tokenizer, RulesScratch>()
let masksBuilt = 0

/** Builds the mask of one state, as `maskOf` gives it. */
export class MaskBuilder {
  readonly #tokens: TerminalTokens
  readonly #mask: Uint32Array
  readonly #stamp = ++masksBuilt
  #readings = 0

  static maskOf(
    state: MatchState,
    tokenizer: Tokenizer,
    hasAsciiWords: boolean,
    fill: (builder: MaskBuilder) => void,
  ): Uint32Array {
    const { cache, tokens, asciiTokens } = workspaceOf(tokenizer)
    const known = cache.get(state.id)
    if (known) return known
    const builder = new MaskBuilder(hasAsciiWords ? asciiTokens : tokens, cache.draft.fill(0))
    withinBudget(() => fill(builder))
    addDuplicates(trieOf(tokenizer), cache.draft)
    return builder.#readings >= WORTH_KEEPING || cache.isWantedAgain(state.id) ? cache.keepDraft(state.id) : cache.draft
  }

  private constructor(tokens: TerminalTokens, mask: Uint32Array) {
    this.#tokens = tokens
    this.#mask = mask
  }

  /** Adds the tokens of an automaton, and those that go on past its end as `following` allows. */
  add(state: MatchState, following: () => MatchState): void {
    const rest = this.#take(this.#tokens.readWhole(state))
    if (rest) this.#take(this.#tokens.read(rest, following()))
  }

  /**
   * As `add`, for rules. Remainders are taken in the order of how much has been read, so that all the ways to one are
   * known and can go on as one set. Otherwise `-` and `--` would split a row of dashes in exponentially many ways.
   */
  addRules(parser: EarleyParser, places: TerminalPlace[], following?: () => MatchState): void {
    const agenda = new Agenda()
    for (const { terminal, state, origin } of places) {
      const rest = this.#take(this.#tokens.readWhole(state))
      if (rest) agenda.add(rest, parser.after(origin, terminal))
    }
    for (const remainders of agenda.byBytesRead) {
      for (const remainder of remainders ?? []) {
        const sets = agenda.sets.get(remainder)!
        const set = remainder.leastRead > DEEP ? parser.scratchUnion(sets) : parser.union(sets)
        const { terminals, mayEnd } = parser.predictionOf(set)
        if (mayEnd && following) this.#take(this.#tokens.read(remainder, following()))
        const branches = this.#tokens.readEach(remainder, terminals)
        spend(2 + branches.length)
        for (const { terminal, reading } of branches) {
          const rest = this.#take(reading)
          if (rest) agenda.add(rest, parser.after(set, terminal))
        }
      }
    }
  }

  #take(reading: Reading | null): Remainder | undefined {
    if (reading && reading.stamp !== this.#stamp) {
      reading.stamp = this.#stamp
      reading.addTo(this.#mask)
      this.#readings++
    }
    return reading?.rest
  }
}

class Agenda {
  readonly sets = new Map<Remainder, EarleySet[]>()
  readonly byBytesRead: (Remainder[] | undefined)[] = []

  add(remainder: Remainder, set: EarleySet): void {
    const sets = this.sets.get(remainder)
    if (!sets) {
      this.sets.set(remainder, [set])
      ;(this.byBytesRead[remainder.leastRead] ??= []).push(remainder)
    } else if (!sets.includes(set)) sets.push(set)
  }
}

function workspaceOf(tokenizer: Tokenizer): RulesScratch {
  let workspace = workspaces.get(tokenizer)
  if (!workspace) {
    const [tokens, asciiTokens] = [false, true].map((hasAsciiWords) => new TerminalTokens(tokenizer, { hasAsciiWords }))
    workspaces.set(tokenizer, (workspace = { tokens, asciiTokens, cache: new MaskCache((tokenizer.size + 31) >>> 5) }))
  }
  return workspace
}
