import { addByte, type ByteSet, hasByte, noBytes } from "../../byte-set.ts"
import { MatchState } from "../../match-state.ts"
import { either } from "./combinators.ts"

/** UTF-8, one character for each byte. */
export type Spelling = string

/** The one spelling of a key or of a listed string: that of `JSON.stringify`. */
export function spell(text: string): Spelling {
  if (/^[ !#-[\]-~]*$/.test(text)) return `"${text}"`
  return Array.from(new TextEncoder().encode(JSON.stringify(text)), (byte) => String.fromCharCode(byte)).join("")
}

export function unspell(spelling: Spelling): string {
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

export class Words extends MatchState {
  readonly accepts = false
  private readonly bytes = noBytes()
  private children: Map<number, MatchState> | undefined = undefined

  constructor(
    private readonly spellings: readonly Spelling[],
    private readonly depth: number,
    private readonly exit: (spelling: Spelling) => MatchState,
    private readonly place: string | undefined,
  ) {
    super()
    for (const spelling of spellings) addByte(this.bytes, spelling.charCodeAt(depth))
  }

  next(byte: number): MatchState | null {
    if (!hasByte(this.bytes, byte)) return null
    let child = this.children?.get(byte)
    if (!child) (this.children ??= new Map()).set(byte, (child = this.childOf(byte)))
    return child
  }

  nextBytes(): ByteSet {
    return this.bytes
  }

  override path(): string | undefined {
    return this.place
  }

  private childOf(byte: number): MatchState {
    const { depth, exit } = this
    const longer: Spelling[] = []
    let finished: Spelling | undefined
    for (const spelling of this.spellings) {
      if (spelling.charCodeAt(depth) !== byte) continue
      if (spelling.length > depth + 1) longer.push(spelling)
      else finished = spelling
    }
    if (longer.length === 0) return exit(finished!)
    const rest = new Words(longer, depth + 1, exit, this.place)
    return finished ? either([rest, exit(finished)]) : rest
  }
}
