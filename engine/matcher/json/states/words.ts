import type { ByteSet } from "../../byte-set.ts"
import { MatchState, type Shortcut } from "../../match-state.ts"
import type { TokenTrie } from "../../token-trie.ts"
import { toByteString, type ByteString, WordTrie } from "../../word-trie.ts"
import { either } from "./combinators.ts"

/** The one spelling of a key or of a listed string: that of `JSON.stringify`. */
export function quoted(text: string): ByteString {
  return /^[ !#-[\]-~]*$/.test(text) ? `"${text}"` : toByteString(JSON.stringify(text))
}

/** One of some spellings, none empty, then whatever `exit` gives for it. */
export function words(
  spellings: readonly ByteString[] | WordTrie,
  exit: (spelling: ByteString) => MatchState,
  path?: string,
): MatchState {
  return new Words(spellings instanceof WordTrie ? spellings : new WordTrie(spellings), exit, path)
}

class Words extends MatchState {
  readonly accepts = false
  /** The byte that was followed last, and where it led. */
  private byte = -1
  private child: MatchState | null = null

  constructor(
    private readonly trie: WordTrie,
    private readonly exit: (spelling: ByteString) => MatchState,
    private readonly place: string | undefined,
  ) {
    super()
  }

  next(byte: number): MatchState | null {
    if (byte === this.byte) return this.child
    const trie = this.trie.next(byte)
    if (!trie) return null
    this.child = this.at(trie)
    this.byte = byte
    return this.child
  }

  nextBytes(): ByteSet {
    return this.trie.nextBytes()
  }

  override walk(trie: TokenTrie, node: number, mask: Uint32Array): number {
    return this.trie.walk(trie, node, mask, this.exit)
  }

  override shortcuts(): Shortcut[] {
    const { depth } = this.trie
    return Array.from(this.trie.words(), (word) => [word.slice(depth), this.exit(word)])
  }

  override path(): string | undefined {
    return this.place
  }

  private at(trie: WordTrie): MatchState {
    if (trie.word === undefined) return new Words(trie, this.exit, this.place)
    const after = this.exit(trie.word)
    return trie.isLeaf ? after : either([new Words(trie, this.exit, this.place), after])
  }
}
