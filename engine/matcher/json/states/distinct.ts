// Values that must differ from earlier ones: keys, unique items, strings that a `not` rules out. The value is followed
// by two automata at once, its own and its "twin", which matches the values that are taken.

import { spend } from "../../budget.ts"
import { addBytes, type ByteSet, hasByte, listBytes } from "../../byte-set.ts"
import type { MatchState, PlainText } from "../../match-state.ts"
import { chain, END } from "./combinators.ts"
import { JsonState, type Outline } from "./mask.ts"
import { Inside } from "./strings.ts"
import type { Spelling } from "./words.ts"

export interface Sequel {
  /** What follows a value that was spelled so. */
  after(spelling: Spelling): MatchState
  path: string | undefined
  /** Only for a key whose language is endless: the whitespace that may follow it, and then nothing. */
  keyGap?: MatchState
}

interface Context extends Sequel {
  /** What `canDiffer` has found, by the ids of a value's state and its twin's. */
  known: Map<string, boolean>
}

/**
 * A match of `value` that `twin` does not match, then its sequel. Null if there is none.
 * Both automata stop at the value's end, and the twin has finitely many matches.
 */
export function distinct(value: MatchState, twin: MatchState | null, sequel: Sequel): MatchState | null {
  const context = { ...sequel, known: new Map() }
  return canDiffer(value, twin, context) ? new Distinct(value, twin, "", context) : null
}

class Distinct extends JsonState {
  readonly accepts: boolean
  private bytes: ByteSet | undefined = undefined
  private finished: MatchState | undefined = undefined

  constructor(
    private readonly value: MatchState,
    private readonly twin: MatchState | null,
    /** Null in a stand-in for a key, which records nothing and stops short of the colon. */
    private readonly text: Spelling | null,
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
    if (this.text === null) return standIn(value, twin, this.context)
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

  override outline(parts: Outline): boolean {
    const { value, twin, context } = this
    if (!context.keyGap || !(value instanceof Inside)) return !this.plainText() && super.outline(parts)
    parts.share(value.body(parts.longestToken))
    parts.walk(standIn(value, twin, context), "key")
    parts.walk(this, "keyAndColon")
    return true
  }

  override path(): string | undefined {
    return this.value.path() ?? this.context.path
  }

  /** What follows if the value ends here, as a number may. */
  private get after(): MatchState | undefined {
    return this.value.accepts && !this.twin?.accepts ? (this.finished ??= this.context.after(this.text!)) : undefined
  }
}

const looseKeys = new WeakMap<MatchState, MatchState>()

/** Spares a walk from making a state for each text of a key. */
function standIn(value: MatchState, twin: MatchState | null, context: Context): MatchState {
  const gap = context.keyGap!
  if (value === END) return gap
  if (twin) return new Distinct(value, twin, null, context)
  if (gap === END) return value
  // There is only one kind of gap that is not empty.
  if (!looseKeys.has(value)) looseKeys.set(value, chain(value, gap))
  return looseKeys.get(value)!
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
