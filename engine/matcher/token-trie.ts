import type { Tokenizer } from "../models/tokenizer.ts"

/**
 * Tokens by their bytes. Nodes are numbered breadth first from the root, 0, so the children of `node` lie side by
 * side, in order of byte, from `firstChild[node]` up to `firstChild[node + 1]`.
 */
export interface TokenTrie {
  /** The byte that leads to each node. */
  bytes: Uint8Array
  /** The token that ends at each node, or -1. Of several with the same bytes, the highest. */
  tokens: Int32Array
  firstChild: Int32Array
  /** Pairs: a token at a node, and another with the same bytes. */
  twins: number[]
  /** The tokens in order of their bytes. Those at and below a node run from `runStart[node]` up to `runEnd[node]`. */
  sorted: Int32Array
  runStart: Int32Array
  runEnd: Int32Array
  /** For each node with only ASCII letters below it: how deep they go, plus `CAPITALS` if any is one. Otherwise 0. */
  letters: Uint8Array
}

export const CAPITALS = 0x80
/** A longer token is never allowed. Real ones reach 256 bytes. */
export const MAX_TOKEN_BYTES = 2048

/** The bytes of all tokens, end to end: those of `id` run from `starts[id]` up to `starts[id + 1]`. */
export interface Spellings {
  bytes: Uint8Array
  starts: Int32Array
}

/** Enough for four million tokens. */
const ID_BITS = 22

const built = new WeakMap<Tokenizer, { spellings: Spellings; trie: TokenTrie }>()

export function trieOf(tokenizer: Tokenizer): TokenTrie {
  return indexOf(tokenizer).trie
}

export function spellingsOf(tokenizer: Tokenizer): Spellings {
  return indexOf(tokenizer).spellings
}

/** The longest token that `bytes` start with at `from`, or -1. */
export function longestToken(tokenizer: Tokenizer, bytes: ArrayLike<number>, from: number): number {
  const trie = trieOf(tokenizer)
  let longest = -1
  for (let at = from, node = 0; at < bytes.length && (node = childOf(trie, node, bytes[at])) >= 0; at++) {
    if (trie.tokens[node] >= 0) longest = trie.tokens[node]
  }
  return longest
}

/** -1 if there is none. */
export function childOf({ bytes, firstChild }: TokenTrie, node: number, byte: number): number {
  for (let low = firstChild[node], high = firstChild[node + 1]; low < high;) {
    const middle = (low + high) >>> 1
    if (bytes[middle] === byte) return middle
    if (bytes[middle] < byte) low = middle + 1
    else high = middle
  }
  return -1
}

/** A radix sort of some tokens, a level at a time: each run that shares a prefix is a node. */
export function buildTrie({ bytes: text, starts }: Spellings, included: Int32Array): TokenTrie {
  const ids = included.filter((id) => starts[id + 1] > starts[id])
  const count = ids.length
  const capacity = ids.reduce((sum, id) => sum + starts[id + 1] - starts[id], 2)
  const bytes = new Uint8Array(capacity)
  const [tokens, firstChild, runStart, runEnd] = [0, 0, 0, 0].map(() => new Int32Array(capacity))
  const keys = new Int32Array(count)
  const twins: number[] = []
  runEnd[0] = count
  let nodes = 1
  for (let node = 0, depth = 0, levelEnd = 1; node < nodes; node++) {
    if (node === levelEnd) [depth, levelEnd] = [depth + 1, nodes]
    const end = runEnd[node]
    let at = runStart[node]
    // A key is the next byte plus one, or 0 where the token ends, above the id.
    for (let index = at; index < end; index++) {
      const place = starts[ids[index]] + depth
      keys[index] = ((place < starts[ids[index] + 1] ? text[place] + 1 : 0) << ID_BITS) | ids[index]
    }
    if (end - at > 1) sortRun(keys, ids, at, end)
    tokens[node] = -1
    while (at < end && keys[at] >>> ID_BITS === 0) tokens[node] = ids[at++]
    for (let twin = runStart[node]; twin < at - 1; twin++) twins.push(tokens[node], ids[twin])
    firstChild[node] = nodes
    while (at < end) {
      const key = keys[at] >>> ID_BITS
      bytes[nodes] = key - 1
      runStart[nodes] = at
      while (at < end && keys[at] >>> ID_BITS === key) at++
      runEnd[nodes++] = at
    }
  }
  firstChild[nodes] = nodes
  return {
    sorted: ids,
    runStart: runStart.slice(0, nodes),
    runEnd: runEnd.slice(0, nodes),
    letters: lettersBelow(bytes, firstChild, nodes),
    bytes: bytes.slice(0, nodes),
    tokens: tokens.slice(0, nodes),
    firstChild: firstChild.slice(0, nodes + 1),
    twins,
  }
}

function lettersBelow(bytes: Uint8Array, firstChild: Int32Array, nodes: number): Uint8Array {
  const letters = new Uint8Array(nodes)
  for (let node = nodes - 1; node >= 0; node--) {
    let depth = 0
    let capitals = 0
    for (let child = firstChild[node]; child < firstChild[node + 1]; child++) {
      const small = bytes[child] | 0x20
      const isLeaf = firstChild[child] === firstChild[child + 1]
      const onlyLetters = small >= 0x61 && small <= 0x7a && (isLeaf || letters[child] !== 0)
      depth = Math.max(depth, onlyLetters ? (letters[child] & ~CAPITALS) + 1 : CAPITALS)
      capitals |= bytes[child] === small ? letters[child] & CAPITALS : CAPITALS
    }
    letters[node] = depth < CAPITALS ? depth | capitals : 0
  }
  return letters
}

function sortRun(keys: Int32Array, ids: Int32Array, from: number, end: number): void {
  if (end - from > 24) keys.subarray(from, end).sort()
  else {
    for (let index = from + 1; index < end; index++) {
      const key = keys[index]
      let place = index
      for (; place > from && keys[place - 1] > key; place--) keys[place] = keys[place - 1]
      keys[place] = key
    }
  }
  for (let index = from; index < end; index++) ids[index] = keys[index] & ((1 << ID_BITS) - 1)
}

function indexOf(tokenizer: Tokenizer): { spellings: Spellings; trie: TokenTrie } {
  let index = built.get(tokenizer)
  if (!index) {
    const spellings = spell(tokenizer)
    const ids = new Int32Array(tokenizer.size).map((_, id) => id)
    built.set(tokenizer, (index = { spellings, trie: buildTrie(spellings, ids) }))
  }
  return index
}

function spell(tokenizer: Tokenizer): Spellings {
  const starts = new Int32Array(tokenizer.size + 1)
  let bytes = new Uint8Array(tokenizer.size * 8)
  let length = 0
  for (let id = 0; id < tokenizer.size; id++) {
    const token = tokenizer.bytes(id)
    starts[id + 1] = length
    if (token.length > MAX_TOKEN_BYTES) continue
    if (length + token.length > bytes.length) {
      const larger = new Uint8Array(2 * (length + token.length))
      larger.set(bytes)
      bytes = larger
    }
    for (let at = 0; at < token.length; at++) bytes[length++] = token[at]
    starts[id + 1] = length
  }
  return { bytes: bytes.slice(0, length), starts }
}
