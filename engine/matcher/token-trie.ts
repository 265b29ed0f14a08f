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
  duplicates: number[]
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
export interface PackedTokenBytes {
  bytes: Uint8Array
  starts: Int32Array
}

/** Enough for four million tokens. */
const ID_BITS = 22

/** Where a counting sort puts each byte's tokens. */
const places = new Int32Array(258)
const built = new WeakMap<Tokenizer, { spellings: PackedTokenBytes; trie: TokenTrie }>()

export function trieOf(tokenizer: Tokenizer): TokenTrie {
  return indexOf(tokenizer).trie
}

export function spellingsOf(tokenizer: Tokenizer): PackedTokenBytes {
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
export function buildTrie(spellings: PackedTokenBytes, included: Int32Array): TokenTrie {
  const builder = new TrieBuilder(spellings, included)
  for (let node = 0, depth = 0; node < builder.nodes; depth++) {
    for (const levelEnd = builder.nodes; node < levelEnd; node++) builder.branch(node, depth)
  }
  return builder.finish()
}

class TrieBuilder {
  nodes = 1
  private readonly spellings: PackedTokenBytes
  /** With room for a node for every byte. */
  private readonly trie: TokenTrie
  /** Beside `sorted`: each token's next byte plus one, or 0 where it ends, above its id. */
  private readonly keys: Int32Array

  constructor(spellings: PackedTokenBytes, included: Int32Array) {
    const { starts } = spellings
    const sorted = new Int32Array(included.length)
    let count = 0
    let capacity = 2
    for (let index = 0; index < included.length; index++) {
      const length = starts[included[index] + 1] - starts[included[index]]
      if (length > 0) sorted[count++] = included[index]
      capacity += length
    }
    this.spellings = spellings
    this.keys = new Int32Array(count)
    this.trie = {
      bytes: new Uint8Array(capacity),
      tokens: new Int32Array(capacity),
      firstChild: new Int32Array(capacity),
      duplicates: [],
      sorted,
      runStart: new Int32Array(capacity),
      runEnd: new Int32Array(capacity).fill(count, 0, 1),
      letters: new Uint8Array(capacity),
    }
  }

  /** Sorts a node's run by the byte at `depth`, and adds its children. */
  branch(node: number, depth: number): void {
    const { keys } = this
    const { bytes: text, starts } = this.spellings
    const { bytes, tokens, firstChild, duplicates, sorted, runStart, runEnd } = this.trie
    const from = runStart[node]
    const end = runEnd[node]
    for (let at = from; at < end; at++) {
      const place = starts[sorted[at]] + depth
      keys[at] = ((place < starts[sorted[at] + 1] ? text[place] + 1 : 0) << ID_BITS) | sorted[at]
    }
    if (end - from > 1) sortRun(keys, sorted, from, end)
    let at = from
    tokens[node] = -1
    while (at < end && keys[at] >>> ID_BITS === 0) tokens[node] = sorted[at++]
    for (let copy = from; copy < at - 1; copy++) duplicates.push(tokens[node], sorted[copy])
    while (at < end) {
      const key = keys[at] >>> ID_BITS
      bytes[this.nodes] = key - 1
      runStart[this.nodes] = at
      while (at < end && keys[at] >>> ID_BITS === key) at++
      runEnd[this.nodes++] = at
    }
    firstChild[node + 1] = this.nodes
  }

  finish(): TokenTrie {
    const { trie, nodes } = this
    trie.firstChild[0] = 1
    for (let node = nodes - 1; node >= 0; node--) trie.letters[node] = lettersBelow(trie, node)
    return {
      ...trie,
      bytes: trie.bytes.slice(0, nodes),
      tokens: trie.tokens.slice(0, nodes),
      firstChild: trie.firstChild.slice(0, nodes + 1),
      runStart: trie.runStart.slice(0, nodes),
      runEnd: trie.runEnd.slice(0, nodes),
      letters: trie.letters.slice(0, nodes),
    }
  }
}

function lettersBelow({ bytes, firstChild, letters }: TokenTrie, node: number): number {
  let depth = 0
  let capitals = 0
  for (let child = firstChild[node]; child < firstChild[node + 1]; child++) {
    const small = bytes[child] | 0x20
    const isLeaf = firstChild[child] === firstChild[child + 1]
    if (small < 0x61 || small > 0x7a || (!isLeaf && letters[child] === 0)) return 0
    depth = Math.max(depth, (letters[child] & ~CAPITALS) + 1)
    capitals |= bytes[child] === small ? letters[child] & CAPITALS : CAPITALS
  }
  return depth < CAPITALS ? depth | capitals : 0
}

/** Sorts a run of keys, and puts their ids in `ids`. A short run is sorted by insertion, a long one by counting. */
function sortRun(keys: Int32Array, ids: Int32Array, from: number, end: number): void {
  if (end - from > 32) {
    places.fill(0)
    for (let at = from; at < end; at++) places[(keys[at] >>> ID_BITS) + 1]++
    for (let key = 1; key < places.length; key++) places[key] += places[key - 1]
    for (let at = from; at < end; at++) ids[from + places[keys[at] >>> ID_BITS]++] = keys[at]
    for (let at = from; at < end; at++) keys[at] = ids[at]
  } else {
    for (let at = from + 1; at < end; at++) {
      const key = keys[at]
      let place = at
      for (; place > from && keys[place - 1] > key; place--) keys[place] = keys[place - 1]
      keys[place] = key
    }
  }
  for (let at = from; at < end; at++) ids[at] = keys[at] & ((1 << ID_BITS) - 1)
}

function indexOf(tokenizer: Tokenizer): { spellings: PackedTokenBytes; trie: TokenTrie } {
  let index = built.get(tokenizer)
  if (!index) {
    const spellings = packTokenBytes(tokenizer)
    const ids = new Int32Array(tokenizer.size).map((_, id) => id)
    built.set(tokenizer, (index = { spellings, trie: buildTrie(spellings, ids) }))
  }
  return index
}

function packTokenBytes(tokenizer: Tokenizer): PackedTokenBytes {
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
