// Values that must differ from earlier ones: keys, unique items, strings that a `not` rules out. The value is followed
// by two automata at once, its own and its "twin", which matches the values that are taken.

import { spend } from "../../budget.ts"
import { addBytes, type ByteSet, hasByte, listBytes } from "../../byte-set.ts"
import { MatchState, type PlainText } from "../../match-state.ts"
import { END } from "./combinators.ts"
import type { Spelling } from "./words.ts"

interface Context {
  after(spelling: Spelling): MatchState
  path: string | undefined
  /** What `canDiffer` has found, by the ids of a value's state and its twin's. */
  known: Map<string, boolean>
}

/**
 * A match of `value` that `twin` does not match, then whatever `after` gives for its text. Null if there is none.
 * Both automata stop at the value's end, and the twin has finitely many matches.
 */
export function distinct(
  value: MatchState,
  twin: MatchState | null,
  after: Context["after"],
  path?: string,
): MatchState | null {
  const context = { after, path, known: new Map() }
  return canDiffer(value, twin, context) ? new Distinct(value, twin, "", context) : null
}

export class Distinct extends MatchState {
  readonly accepts: boolean
  private bytes: ByteSet | undefined = undefined
  private finished: MatchState | undefined = undefined

  constructor(
    readonly value: MatchState,
    readonly twin: MatchState | null,
    private readonly text: Spelling,
    private readonly context: Context,
  ) {
    super()
    this.accepts = this.after?.accepts ?? false
  }

  next(byte: number): MatchState | null {
    const value = this.value.next(byte)
    if (!value) return this.after?.next(byte) ?? null
    const twin = this.twin?.next(byte) ?? null
    if (!canDiffer(value, twin, this.context)) return null
    const text = this.text + String.fromCharCode(byte)
    return value === END ? this.context.after(text) : new Distinct(value, twin, text, this.context)
  }

  nextBytes(): ByteSet {
    if (this.bytes) return this.bytes
    const { value, twin, after } = this
    if (!twin && !after) return value.nextBytes()
    const bytes = value.nextBytes().slice()
    for (const byte of twin ? listBytes(twin.nextBytes()) : []) {
      if (hasByte(bytes, byte) && !canDiffer(value.next(byte)!, twin!.next(byte), this.context))
        bytes[byte >>> 5] &= ~(1 << byte)
    }
    return (this.bytes = after ? addBytes(bytes, after.nextBytes()) : bytes)
  }

  override plainText(): PlainText | undefined {
    const plain = this.value.plainText()
    // After a plain token there must be a way to differ, which is certain where the string can always grow.
    return !this.twin || (plain?.maxCharacters === Infinity && !plain.like) ? plain : undefined
  }

  override path(): string | undefined {
    return this.value.path() ?? this.context.path
  }

  /** What follows if the value ends here, as a number may. */
  private get after(): MatchState | undefined {
    return this.value.accepts && !this.twin?.accepts ? (this.finished ??= this.context.after(this.text)) : undefined
  }
}

/** Whether `value` can go on to a match that is not the twin's. Searches depth first, on a stack of its own. */
function canDiffer(value: MatchState, twin: MatchState | null, { known }: Context): boolean {
  if (!twin || differsNow(value, twin)) return true
  const start = `${value.id} ${twin.id}`
  if (known.has(start)) return known.get(start)!
  const seen = new Set([start])
  const waiting = [[value, twin]]
  for (let pair = waiting.pop(); pair; pair = waiting.pop()) {
    for (const byte of listBytes(pair[0].nextBytes())) {
      spend(10)
      const [next, nextTwin] = pair.map((state) => state.next(byte)!)
      const key = `${next.id} ${nextTwin.id}`
      if (known.get(key) || differsNow(next, nextTwin)) {
        known.set(start, true)
        return true
      }
      if (!seen.has(key) && !known.has(key)) waiting.push([next, nextTwin])
      seen.add(key)
    }
  }
  for (const key of seen) known.set(key, false)
  return false
}

function differsNow(value: MatchState, twin: MatchState): boolean {
  if (value.accepts && !twin.accepts) return true
  const taken = twin.nextBytes()
  return value.nextBytes().some((word, index) => word & ~taken[index])
}
