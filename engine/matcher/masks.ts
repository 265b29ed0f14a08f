// Token masks: bit `id & 31` of word `id >>> 5` is set for each token that an automaton allows next.
import type { Tokenizer } from "../models/tokenizer.ts"
import { withinBudget } from "./budget.ts"
import { listBytes } from "./byte-set.ts"
import type { MatchState } from "./match-state.ts"
import { PlainTokens } from "./plain-tokens.ts"
import { clearStateTables } from "./state-table.ts"
import { childOf, spellingsOf, type TokenTrie, trieOf } from "./token-trie.ts"
import { clearRows, walk } from "./trie-walk.ts"

const CACHE_BYTES = 16 * 2 ** 20
/** A walk of less work than this is done again rather than kept. */
const WORTH_KEEPING = 1000

const maskers = new WeakMap<Tokenizer, Masker>()

/** The tokens all of whose bytes `state` allows; never one with no bytes. Read-only, and valid until the next call. */
export function maskOf(state: MatchState, tokenizer: Tokenizer): Uint32Array {
  return maskerOf(tokenizer).maskOf(state)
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
  private readonly plain: PlainTokens
  private readonly scratch: Uint32Array
  /** By the state's id, least recently used first. */
  private readonly cache = new Map<number, Uint32Array>()
  private readonly capacity: number

  constructor(tokenizer: Tokenizer) {
    this.trie = trieOf(tokenizer)
    this.plain = new PlainTokens(spellingsOf(tokenizer))
    this.scratch = new Uint32Array((tokenizer.size + 31) >>> 5)
    this.capacity = Math.ceil(CACHE_BYTES / (this.scratch.byteLength + 256))
  }

  maskOf(state: MatchState): Uint32Array {
    const cached = this.cache.get(state.id)
    if (cached) {
      this.cache.delete(state.id)
      this.cache.set(state.id, cached)
      return cached
    }
    const work = withinBudget(() => this.compute(state))
    return work < WORTH_KEEPING ? this.scratch : this.keep(state)
  }

  maskAfter(prefix: ArrayLike<number>, state: MatchState): Uint32Array {
    const { trie, scratch } = this
    scratch.fill(0)
    let node = 0
    for (let at = 0; at < prefix.length && (node = childOf(trie, node, prefix[at])) >= 0; at++) {
      const token = trie.tokens[node]
      if (token >= 0) scratch[token >>> 5] |= 1 << token
    }
    if (node >= 0) withinBudget(() => walk(trie, node, state, scratch))
    addTwins(trie, scratch)
    return scratch
  }

  clear(): void {
    this.cache.clear()
  }

  /** Leaves the mask in `scratch`, and returns the work that it took. */
  private compute(state: MatchState): number {
    const { scratch } = this
    const known = state.plainText()
    let trie = this.trie
    if (known && known.like !== state) {
      const plain = this.plain.upTo(known.maxCharacters)
      const like = known.like && this.maskOf(known.like)
      if (like) for (let word = 0; word < scratch.length; word++) scratch[word] = plain[word] & like[word]
      else scratch.set(plain)
      trie = this.plain.others
    } else {
      scratch.fill(0)
    }
    const work = walk(trie, 0, state, scratch)
    addTwins(trie, scratch)
    return work
  }

  private keep(state: MatchState): Uint32Array {
    let mask: Uint32Array
    if (this.cache.size < this.capacity) mask = new Uint32Array(this.scratch.length)
    else {
      const [[oldest, reused]] = this.cache
      this.cache.delete(oldest)
      mask = reused
    }
    mask.set(this.scratch)
    this.cache.set(state.id, mask)
    return mask
  }
}

function addTwins({ twins }: TokenTrie, mask: Uint32Array): void {
  for (let at = 0; at < twins.length; at += 2) {
    if (mask[twins[at] >>> 5] & (1 << twins[at])) mask[twins[at + 1] >>> 5] |= 1 << twins[at + 1]
  }
}
