// Token masks: bit `id & 31` of word `id >>> 5` is set for each token that an automaton allows next.
import type { Tokenizer } from "../models/tokenizer.ts"
import { withinBudget } from "./budget.ts"
import { listBytes } from "./byte-set.ts"
import { MaskCache } from "./mask-cache.ts"
import type { Bracket, MatchState } from "./match-state.ts"
import { PlainTokens, SHORT_TOKEN, SPACE } from "./plain-tokens.ts"
import { clearStateTables, StateTable } from "./state-table.ts"
import { buildTrie, childOf, type PackedTokenBytes, spellingsOf, type TokenTrie, trieOf } from "./token-trie.ts"
import { addDuplicates, clearRows } from "./trie-walk.ts"

/** A walk of less work than this is kept only once it is wanted a second time. */
const WORTH_KEEPING = 1000

/** How many rounds of a counted repeat a bracket keeps. The masks of a wide bracket's sides come from a narrow one. */
const BRACKET_ROUNDS = [32, 12, 2]
const MAX_GAP_TOKENS = 4000

/** The tokens that the upper side of a bracket allows and the lower does not. */
interface BracketGap {
  size: number
  /** Absent if there are none, or too many. */
  trie?: TokenTrie
}

const maskers = new WeakMap<Tokenizer, Masker>()

/** The tokens all of whose bytes `state` allows; never one with no bytes. Read-only, and valid until the next call. */
export function maskOf(state: MatchState, tokenizer: Tokenizer): Uint32Array {
  return state.ownMask(tokenizer) ?? maskerOf(tokenizer).maskOf(state)
}

/** For healing: the tokens that are a prefix of `prefix`, or start with it and go on as `state` allows. */
export function maskAfter(prefix: ArrayLike<number>, state: MatchState, tokenizer: Tokenizer): Uint32Array {
  return prefix.length === 0 ? maskOf(state, tokenizer) : maskerOf(tokenizer).maskAfter(prefix, state)
}

/** Whether some token starts with `prefix` and goes on by one or more bytes that `state` allows. */
export function hasLongerToken(tokenizer: Tokenizer, prefix: ArrayLike<number>, state: MatchState): boolean {
  const trie = trieOf(tokenizer)
  let node = 0
  for (let at = 0; at < prefix.length && node >= 0; at++) node = childOf(trie, node, prefix[at])
  return node >= 0 && withinBudget(() => allowsTokenBelow(trie, node, state))
}

export function plainTokensOf(tokenizer: Tokenizer): PlainTokens {
  return maskerOf(tokenizer).plain
}

/** Forgets all that was learnt from grammars, and keeps what was learnt from the vocabulary. */
export function clearCaches(tokenizer: Tokenizer): void {
  clearStateTables()
  clearRows()
  maskers.get(tokenizer)?.clear()
}

function allowsTokenBelow(trie: TokenTrie, node: number, state: MatchState): boolean {
  if (trie.firstChild[node] === trie.firstChild[node + 1]) return false
  return listBytes(state.nextBytes()).some((byte) => {
    const child = childOf(trie, node, byte)
    return child >= 0 && (trie.tokens[child] >= 0 || allowsTokenBelow(trie, child, state.next(byte)!))
  })
}

function maskerOf(tokenizer: Tokenizer): Masker {
  let masker = maskers.get(tokenizer)
  if (!masker) maskers.set(tokenizer, (masker = new Masker(tokenizer)))
  return masker
}

class Masker {
  private readonly trie: TokenTrie
  readonly plain: PlainTokens
  private readonly cache: MaskCache
  private readonly spellings: PackedTokenBytes
  private readonly gaps = new StateTable<string, BracketGap>()

  constructor(tokenizer: Tokenizer) {
    this.trie = trieOf(tokenizer)
    this.spellings = spellingsOf(tokenizer)
    this.plain = new PlainTokens(this.spellings)
    this.cache = new MaskCache((tokenizer.size + 31) >>> 5)
  }

  maskOf(state: MatchState, worthKeeping = WORTH_KEEPING, brackets = BRACKET_ROUNDS): Uint32Array {
    const { cache } = this
    return (
      cache.get(state.id) ??
      withinBudget(() => {
        const isCounted = brackets !== BRACKET_ROUNDS || state.counts() !== undefined
        const { known, rest } = this.bracketed(state, brackets) ?? { rest: this.startMask(state, isCounted) }
        if (!rest) return known!
        if (known) cache.draft.set(known)
        const work = state.walk(rest, 0, cache.draft)
        return work >= worthKeeping || cache.isWantedAgain(state.id) ? cache.keepDraft(state.id) : cache.draft
      })
    )
  }

  maskAfter(prefix: ArrayLike<number>, state: MatchState): Uint32Array {
    const { trie } = this
    const mask = this.cache.draft.fill(0)
    let node = 0
    for (let at = 0; at < prefix.length && (node = childOf(trie, node, prefix[at])) >= 0; at++) {
      const token = trie.tokens[node]
      if (token >= 0) mask[token >>> 5] |= 1 << token
    }
    if (node >= 0) withinBudget(() => state.walk(trie, node, mask))
    else addDuplicates(trie, mask)
    return mask
  }

  clear(): void {
    this.cache.clear()
  }

  /** The mask of the lower side of the state's widest bracket, and the tokens that are left to try, if any are. */
  private bracketed(state: MatchState, brackets: number[]): { known?: Uint32Array; rest?: TokenTrie } | undefined {
    for (const [index, rounds] of brackets.entries()) {
      const bracket = state.bracket(rounds)
      if (!bracket) continue
      const narrower = brackets.slice(index + 1)
      const { size, trie } = this.gapOf(bracket, narrower)
      return size > MAX_GAP_TOKENS ? undefined : { known: this.maskOf(bracket.lower, 0, narrower), rest: trie }
    }
    return undefined
  }

  private gapOf({ lower, upper }: Bracket, brackets: number[]): BracketGap {
    const key = `${lower.id},${upper.id}`
    const known = this.gaps.get(key)
    if (known) return known
    const [most, least] = [this.maskOf(upper, 0, brackets), this.maskOf(lower, 0, brackets)]
    const ids: number[] = []
    for (let word = 0; word < most.length && ids.length <= MAX_GAP_TOKENS; word++) {
      for (let bits = most[word] & ~least[word]; bits !== 0; bits &= bits - 1) {
        ids.push(word * 32 + 31 - Math.clz32(bits & -bits))
      }
    }
    const size = ids.length
    const trie = size > 0 && size <= MAX_GAP_TOKENS ? buildTrie(this.spellings, Int32Array.from(ids)) : undefined
    return this.gaps.add(key, { size, trie }, 256 + 20 * (trie?.bytes.length ?? 0))
  }

  /** Fills the draft with what is known without a walk, and returns the tokens that are left to try. */
  private startMask(state: MatchState, isCounted: boolean): TokenTrie {
    const known = state.plainText()
    if (!known && state.plainRoom() >= SHORT_TOKEN) {
      this.cache.draft.set(this.plain.upTo(SHORT_TOKEN))
      return this.plain.beyondShort()
    }
    // Counts make many states that read words. Without them, a walk or two cost less than sorting out the words.
    if (!known && isCounted && state.allowsWords()) {
      const spaced = state.next(SPACE)
      if (!spaced || spaced.allowsWords()) {
        const { all, unspaced, others } = this.plain.words()
        this.cache.draft.set(spaced ? all : unspaced)
        return others
      }
    }
    if (!known || known.like === state) {
      this.cache.draft.fill(0)
      return this.trie
    }
    const like = known.like && this.maskOf(known.like, 0)
    const { draft } = this.cache
    draft.set(this.plain.upTo(known.maxCharacters))
    if (like) for (let word = 0; word < draft.length; word++) draft[word] &= like[word]
    return this.plain.others
  }
}
