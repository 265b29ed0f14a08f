// Values that must differ from earlier ones: keys, unique items, strings that a `not` rules out. The value is followed
// by two automata at once, its own and one that matches the values that are used already.

import { spend } from "../../budget.ts"
import { addBytes, type ByteSet, hasByte, listBytes } from "../../byte-set.ts"
import { MatchState, type PlainText, type Shortcut } from "../../match-state.ts"
import { shortestMatch } from "../../shortest.ts"
import type { ByteString } from "../../word-trie.ts"
import { nested } from "../budget.ts"
import { chain, END, isGap } from "./combinators.ts"
import type { LexemeKind } from "./boundary-tokens.ts"
import { JsonState, Outline, outlineOf } from "./mask.ts"
import { BACKSLASH, Inside, QUOTE } from "./strings.ts"

const IN_STRING: LexemeKind[] = ["value", "key", "pastMember"]

interface Hints {
  path: string | undefined
  /** Whether the value is a key that can always grow, so that only its closing quote can make it a repeat. */
  isFreeKey?: boolean
  /** What follows a free key up to the next key, if that does not depend on its name. */
  afterAnyKey?: () => MatchState | undefined
}

interface DistinctContext extends Hints {
  after: (spelling: ByteString) => MatchState
  /** What `canDiffer` has found, by the ids of a value's state and of the used values'. */
  known?: Map<string, boolean>
}

/**
 * A match of `value` that `used` does not match, then whatever `after` gives for its text. Null if there is none.
 * Both automata stop at the value's end, and `used` has finitely many matches.
 */
export function distinct(
  value: MatchState,
  used: MatchState | null,
  after: DistinctContext["after"],
  { path, isFreeKey, afterAnyKey }: Hints,
): MatchState | null {
  const context: DistinctContext = { after, path, isFreeKey, afterAnyKey, known: undefined }
  return canDiffer(value, used, context) ? new Distinct(value, used, "", context) : null
}

class Distinct extends JsonState {
  readonly accepts: boolean
  private bytes: ByteSet | undefined = undefined
  private finished: MatchState | undefined = undefined

  constructor(
    private readonly value: MatchState,
    private readonly used: MatchState | null,
    private readonly text: ByteString,
    private readonly context: DistinctContext,
  ) {
    super()
    this.accepts = this.after?.accepts ?? false
  }

  next(byte: number): MatchState | null {
    // Unique arrays inside unique arrays are the one case where a step goes as deep as the document.
    const value =
      this.value instanceof Inside
        ? this.value.next(byte)
        : nested(this.context.path ?? "#", () => this.value.next(byte), 0)
    if (!value) return this.after?.next(byte) ?? null
    const used = this.used?.next(byte) ?? null
    if (!canDiffer(value, used, this.context)) return null
    const text = this.text + String.fromCharCode(byte)
    return value === END ? this.context.after(text) : new Distinct(value, used, text, this.context)
  }

  nextBytes(): ByteSet {
    if (this.bytes) return this.bytes
    const { value, used, after } = this
    if (!after && (!used || (this.context.isFreeKey && !used.next(QUOTE)?.accepts))) return value.nextBytes()
    const bytes = value.nextBytes().slice()
    for (const byte of used ? listBytes(used.nextBytes()) : []) {
      if (hasByte(bytes, byte) && !canDiffer(value.next(byte)!, used!.next(byte), this.context))
        bytes[byte >>> 5] &= ~(1 << byte)
    }
    return (this.bytes = after ? addBytes(bytes, after.nextBytes()) : bytes)
  }

  override plainText(): PlainText | undefined {
    const plain = this.value.plainText()
    // After a plain token there must be a way to differ, which is certain where the string can always grow.
    return !this.used || (plain?.maxCharacters === Infinity && !plain.like) ? plain : undefined
  }

  override outline(parts: Outline): boolean {
    const { value, used, context } = this
    if (context.isFreeKey && value instanceof Inside) {
      parts.share(value.body(parts.longestToken))
      const after = context.afterAnyKey?.()
      parts.walk(this, "key", after && { inside: value, used, after, isFlexible: isGap(after) })
      parts.walk(this, "pastMember")
      return true
    }
    const own = new Outline(parts.longestToken)
    if (!outlineOf(value instanceof Inside ? chain(value, END) : value, own)) return false
    const inString = own.walks.filter(({ kind }) => kind && IN_STRING.includes(kind))
    if (inString.length === 0) return super.outline(parts)
    if (used && (inString.length < own.walks.length || canTrap(value, used, context))) return false
    // The value's own tokens are right as far as they stay in the string, and all of them are if nothing is used.
    for (const shared of own.shared) parts.share(shared)
    for (const { state, kind } of own.walks) if (!kind) parts.walk(state)
    for (const kind of IN_STRING) parts.walk(this, kind)
    return true
  }

  override shortcuts(): Shortcut[] {
    const text = shortestMatch(new Unused(this.value, this.used, new Map()))
    return text === undefined ? [] : [[text, this.context.after(this.text + text)]]
  }

  override path(): string | undefined {
    return this.value.path() ?? this.context.path
  }

  /** What follows if the value ends here, as a number may. */
  private get after(): MatchState | undefined {
    return this.value.accepts && !this.used?.accepts ? (this.finished ??= this.context.after(this.text)) : undefined
  }
}

/** For finding a shortest value that is not used. It may have dead ends. */
class Unused extends MatchState {
  readonly accepts: boolean

  constructor(
    private readonly value: MatchState,
    private readonly used: MatchState | null,
    /** The shortest matches of the value's states, used or not. */
    private readonly endings: Map<MatchState, ByteString | undefined>,
  ) {
    super()
    this.accepts = value.accepts && !used?.accepts
  }

  next(byte: number): MatchState | null {
    const value = this.value.next(byte)
    return value && new Unused(value, this.used?.next(byte) ?? null, this.endings)
  }

  nextBytes(): ByteSet {
    return this.value.nextBytes()
  }

  override minLength(): number {
    return this.ending()?.length ?? Infinity
  }

  override shortcuts(): Shortcut[] | undefined {
    const text = this.ending()
    if (text === undefined) return []
    let { used } = this
    for (let at = 0; used && at < text.length; at++) used = used.next(text.charCodeAt(at))
    return used?.accepts ? undefined : [[text, END]]
  }

  private ending(): ByteString | undefined {
    const { value, endings } = this
    if (!endings.has(value)) endings.set(value, shortestMatch(value))
    return endings.get(value)
  }
}

/** Whether `value` can go on to a match that is not a used value. Searches depth first, on a stack of its own. */
function canDiffer(value: MatchState, used: MatchState | null, context: DistinctContext): boolean {
  if (!used) return true
  if (context.isFreeKey) return !used.accepts
  if (differsNow(value, used)) return true
  const known = (context.known ??= new Map())
  const start = `${value.id} ${used.id}`
  if (known.has(start)) return known.get(start)!
  const seen = new Set([start])
  const waiting = [[value, used]]
  for (let pair = waiting.pop(); pair; pair = waiting.pop()) {
    for (const byte of listBytes(pair[0].nextBytes())) {
      spend(10)
      const [next, nextUsed] = pair.map((state) => state.next(byte)!)
      const key = `${next.id} ${nextUsed.id}`
      if (known.get(key) || differsNow(next, nextUsed)) {
        known.set(start, true)
        return true
      }
      if (!seen.has(key) && !known.has(key)) waiting.push([next, nextUsed])
      seen.add(key)
    }
  }
  for (const key of seen) known.set(key, false)
  return false
}

/** Whether the string at hand can go on, short of its end, in a way that leaves only used values. */
function canTrap(value: MatchState, used: MatchState, context: DistinctContext): boolean {
  const waiting = [{ value, used, isEscaped: false }]
  for (let at = waiting.pop(); at; at = waiting.pop()) {
    if (!canDiffer(at.value, at.used, context)) return true
    for (const byte of listBytes(at.used.nextBytes())) {
      const next = (byte !== QUOTE || at.isEscaped) && at.value.next(byte)
      if (next) waiting.push({ value: next, used: at.used.next(byte)!, isEscaped: byte === BACKSLASH && !at.isEscaped })
    }
  }
  return false
}

function differsNow(value: MatchState, used: MatchState): boolean {
  if (value.accepts && !used.accepts) return true
  const taken = used.nextBytes()
  return value.nextBytes().some((word, index) => word & ~taken[index])
}
