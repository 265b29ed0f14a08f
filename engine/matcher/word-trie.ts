// A finite set of texts as an automaton: the options of a select, the values of an enum, the keys of an object.
import { addByte, type ByteSet, noBytes, SINGLE_BYTES } from "./byte-set.ts"
import { MatchState } from "./match-state.ts"
import { childOf, type TokenTrie } from "./token-trie.ts"
import { addDuplicates } from "./trie-walk.ts"

/** UTF-8, one character for each byte. */
export type ByteString = string

const NO_EDGES: number[] = []
const NO_WORDS: ByteString[] = []

export function toByteString(text: string): ByteString {
  if (!/[\u0080-\uffff]/.test(text)) return text
  const bytes = new TextEncoder().encode(text)
  let spelling = ""
  for (let at = 0; at < bytes.length; at += 4096) spelling += String.fromCharCode(...bytes.subarray(at, at + 4096))
  return spelling
}

export function unspell(spelling: ByteString): string {
  if (!/[\x80-\xff]/.test(spelling)) return spelling
  return new TextDecoder().decode(Uint8Array.from(spelling, (character) => character.charCodeAt(0)))
}

/**
 * The words that share their first `depth` bytes, sorted into children only as far as they are walked. It is
 * persistent: adding or removing a word copies that word's path, and shares the rest.
 */
export class WordTrie extends MatchState {
  readonly accepts: boolean
  /** The word that ends here. */
  readonly word: ByteString | undefined
  readonly depth: number
  /** The words, until they are sorted into `children`, which lie beside their bytes in `edges`. */
  private unsorted: readonly ByteString[] | undefined
  private edges = NO_EDGES
  private children: WordTrie[] | undefined = undefined
  private bytes: ByteSet | undefined = undefined

  constructor(words: readonly ByteString[], depth = 0) {
    super()
    this.word = undefined
    for (const word of words) if (word.length === depth) this.word = word
    this.accepts = this.word !== undefined
    this.depth = depth
    this.unsorted = words
  }

  /** Whether no word goes on from here. */
  get isLeaf(): boolean {
    return this.branches().length === 0
  }

  next(byte: number): WordTrie | null {
    const children = this.branches()
    const index = this.edges.indexOf(byte)
    return index < 0 ? null : children[index]
  }

  nextBytes(): ByteSet {
    if (this.bytes) return this.bytes
    const isSingle = this.branches().length === 1
    return (this.bytes = isSingle ? SINGLE_BYTES[this.edges[0]] : this.edges.reduce(addByte, noBytes()))
  }

  /** Needs no states: each word goes down the token trie by itself. `after` gives what may follow a word. */
  override walk(trie: TokenTrie, node: number, mask: Uint32Array, after?: (word: ByteString) => MatchState): number {
    const work = this.descend(trie, node, mask, after, true)
    addDuplicates(trie, mask)
    return work
  }

  *words(): Generator<ByteString, undefined> {
    const pending: WordTrie[] = [this]
    for (let node = pending.pop(); node; node = pending.pop()) {
      yield* node.unsorted ?? (node.accepts ? [node.word!] : [])
      pending.push(...(node.children?.toReversed() ?? []))
    }
  }

  with(word: ByteString): WordTrie {
    return this.replacing(word, (depth) => new WordTrie([word], depth))!
  }

  /** Null if no word is left. */
  without(word: ByteString): WordTrie | null {
    return this.replacing(word, () => null)
  }

  private descend(
    trie: TokenTrie,
    from: number,
    mask: Uint32Array,
    after: ((word: ByteString) => MatchState) | undefined,
    isFirst: boolean,
  ): number {
    const { firstChild } = trie
    const { depth, children, edges } = this
    let work = 0
    for (const word of this.unsorted ?? (this.accepts ? [this.word!] : NO_WORDS)) {
      let node = from
      for (let at = depth; at < word.length && node >= 0; at++) node = allow(trie, node, word.charCodeAt(at), mask)
      const goesOn = node >= 0 && firstChild[node] < firstChild[node + 1] && !(isFirst && word.length === depth)
      work += 20 + (after && goesOn ? after(word).walk(trie, node, mask) : 0)
    }
    for (let index = 0; index < edges.length; index++) {
      const node = allow(trie, from, edges[index], mask)
      work += 4 + (node < 0 ? 0 : children![index].descend(trie, node, mask, after, false))
    }
    return work
  }

  /** A copy with `end` in the place of the branch that is the word's alone. No other word may start with it. */
  private replacing(word: ByteString, end: (depth: number) => WordTrie | null): WordTrie | null {
    const path: WordTrie[] = [this]
    let next = this.next(word.charCodeAt(this.depth))
    while (next && next.word !== word && !(next.unsorted?.length === 1 && next.unsorted[0] === word)) {
      path.push(next)
      next = next.next(word.charCodeAt(next.depth))
    }
    return path.reduceRight(
      (child, parent) => parent.withChild(word.charCodeAt(parent.depth), child),
      end(this.depth + path.length),
    )
  }

  protected withChild(byte: number, child: WordTrie | null): WordTrie | null {
    const { edges } = this
    const children = this.children!
    const index = edges.indexOf(byte)
    if (!child && index < 0) return this
    if (!child && edges.length === 1 && !this.accepts) return null
    const copy = new WordTrie(this.accepts ? [this.word!] : [], this.depth)
    copy.unsorted = undefined
    if (!child) [copy.edges, copy.children] = [edges.toSpliced(index, 1), children.toSpliced(index, 1)]
    else if (index < 0) [copy.edges, copy.children] = [edges.concat(byte), children.concat(child)]
    else [copy.edges, copy.children, copy.bytes] = [edges, children.with(index, child), this.bytes]
    return copy
  }

  private branches(): WordTrie[] {
    if (this.children) return this.children
    const { depth } = this
    const words = this.unsorted!
    this.unsorted = undefined
    if (words.length === 1 && !this.accepts) {
      this.edges = [words[0].charCodeAt(depth)]
      return (this.children = [new WordTrie(words, depth + 1)])
    }
    const edges: number[] = (this.edges = [])
    const groups: ByteString[][] = []
    for (const word of words) {
      if (word.length === depth) continue
      const index = edges.indexOf(word.charCodeAt(depth))
      if (index >= 0) groups[index].push(word)
      else groups[edges.push(word.charCodeAt(depth)) - 1] = [word]
    }
    return (this.children = groups.map((group) => new WordTrie(group, depth + 1)))
  }
}

/** Goes to a node's child, or -1, and allows the token that ends there. */
function allow(trie: TokenTrie, node: number, byte: number, mask: Uint32Array): number {
  const child = childOf(trie, node, byte)
  const token = child < 0 ? -1 : trie.tokens[child]
  if (token >= 0) mask[token >>> 5] |= 1 << token
  return child
}
