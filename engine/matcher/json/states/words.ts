import { addByte, type ByteSet, hasByte, noBytes } from "../../byte-set.ts"
import { MatchState } from "../../match-state.ts"
import { either, SINGLE_BYTES } from "./combinators.ts"

/** UTF-8, one character for each byte. */
export type Spelling = string

/** The one spelling of a key or of a listed string: that of `JSON.stringify`. */
export function quoted(text: string): Spelling {
  if (/^[ !#-[\]-~]*$/.test(text)) return `"${text}"`
  return Array.from(new TextEncoder().encode(JSON.stringify(text)), (byte) => String.fromCharCode(byte)).join("")
}

export function unquoted(spelling: Spelling): string {
  if (!/[\x80-\xff]/.test(spelling)) return spelling
  return new TextDecoder().decode(Uint8Array.from(spelling, (character) => character.charCodeAt(0)))
}

/** One of some spellings, none empty, then whatever `exit` gives for it. The trie is built as it is walked. */
export function words(
  spellings: readonly Spelling[],
  exit: (spelling: Spelling) => MatchState,
  path?: string,
): MatchState {
  return new Words(spellings, 0, exit, path)
}

class Words extends MatchState {
  readonly accepts = false
  private readonly bytes: ByteSet
  /** Most nodes have one child. Others are kept by byte. */
  private child: MatchState | undefined = undefined
  private children: Map<number, MatchState> | undefined = undefined

  constructor(
    private readonly spellings: readonly Spelling[],
    private readonly depth: number,
    private readonly exit: (spelling: Spelling) => MatchState,
    private readonly place: string | undefined,
  ) {
    super()
    const first = spellings.at(0)?.charCodeAt(depth)
    if (first !== undefined && spellings.every((spelling) => spelling.charCodeAt(depth) === first)) {
      this.bytes = SINGLE_BYTES[first]
    } else {
      this.bytes = spellings.reduce((bytes, spelling) => addByte(bytes, spelling.charCodeAt(depth)), noBytes())
    }
  }

  next(byte: number): MatchState | null {
    if (this.bytes === SINGLE_BYTES[byte]) return (this.child ??= this.descend(this.spellings))
    if (!hasByte(this.bytes, byte)) return null
    let child = this.children?.get(byte)
    if (!child) {
      child = this.descend(this.spellings.filter((spelling) => spelling.charCodeAt(this.depth) === byte))
      ;(this.children ??= new Map()).set(byte, child)
    }
    return child
  }

  nextBytes(): ByteSet {
    return this.bytes
  }

  override path(): string | undefined {
    return this.place
  }

  /** The state after the byte that `spellings` share. */
  private descend(spellings: readonly Spelling[]): MatchState {
    const depth = this.depth + 1
    const finished = spellings.find(({ length }) => length === depth)
    if (finished === undefined) return new Words(spellings, depth, this.exit, this.place)
    const longer = spellings.filter(({ length }) => length > depth)
    const after = this.exit(finished)
    return longer.length === 0 ? after : either([new Words(longer, depth, this.exit, this.place), after])
  }
}
