// The mask of plain rules: the parser follows the tree of what each terminal leaves of the tokens, and no bytes.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { spend, withinBudget } from "../budget.ts"
import { MaskCache } from "../mask-cache.ts"
import type { MatchState } from "../match-state.ts"
import { addDuplicates } from "../trie-walk.ts"
import type { EarleyParser, EarleySet } from "./earley.ts"
import type { GrammarSymbol } from "./productions.ts"
import { type Reading, type Remainder, TerminalTokens } from "./terminal-tokens.ts"

/** A mask of fewer readings than this is kept only once it is wanted a second time. */
const WORTH_KEEPING = 100

const workspaces = new WeakMap<Tokenizer, { tokens: TerminalTokens; cache: MaskCache }>()

/** The mask of `state`, as `maskOf` gives it, from the tokens that `fill` adds. */
export function buildMask(state: MatchState, tokenizer: Tokenizer, fill: (builder: MaskBuilder) => void): Uint32Array {
  let workspace = workspaces.get(tokenizer)
  if (!workspace) {
    workspace = { tokens: new TerminalTokens(tokenizer), cache: new MaskCache((tokenizer.size + 31) >>> 5) }
    workspaces.set(tokenizer, workspace)
  }
  const { tokens, cache } = workspace
  const known = cache.get(state.id)
  if (known) return known
  const builder = new MaskBuilder(tokens, cache.draft.fill(0))
  withinBudget(() => fill(builder))
  addDuplicates(tokens.trie, cache.draft)
  return builder.work >= WORTH_KEEPING || cache.isWantedAgain(state.id) ? cache.keepDraft(state.id) : cache.draft
}

export class MaskBuilder {
  readonly #tokens: TerminalTokens
  readonly #mask: Uint32Array
  readonly #added = new Set<Reading>()

  constructor(tokens: TerminalTokens, mask: Uint32Array) {
    this.#tokens = tokens
    this.#mask = mask
  }

  get work(): number {
    return this.#added.size
  }

  /** Adds the tokens of an automaton, and those that go on past its end as `following` allows. */
  add(state: MatchState, following: () => MatchState): void {
    const rest = this.#take(this.#tokens.readWhole(state))
    if (rest) this.#take(this.#tokens.read(rest, following()))
  }

  /** Gives a function that adds the tokens from a place in a terminal on. */
  within(
    parser: EarleyParser,
    following?: () => MatchState,
  ): (terminal: GrammarSymbol, state: MatchState, origin: EarleySet) => void {
    const visited = new Map<Remainder, EarleySet[]>()
    const follow = (reading: Reading | null, terminal: GrammarSymbol, origin: EarleySet): void => {
      const rest = this.#take(reading)
      if (!rest) return
      const set = parser.after(origin, terminal)
      const sets = visited.get(rest)
      if (sets?.includes(set)) return
      if (sets) sets.push(set)
      else visited.set(rest, [set])
      const { terminals, mayEnd } = parser.predictionOf(set)
      spend(2 + terminals.length / 4)
      if (mayEnd && following) this.#take(this.#tokens.read(rest, following()))
      for (const next of terminals) follow(this.#tokens.read(rest, next.start!), next, set)
    }
    return (terminal, state, origin) => follow(this.#tokens.readWhole(state), terminal, origin)
  }

  #take(reading: Reading | null): Remainder | undefined {
    if (reading && !this.#added.has(reading)) {
      this.#added.add(reading)
      reading.addTo(this.#mask)
    }
    return reading?.rest
  }
}
