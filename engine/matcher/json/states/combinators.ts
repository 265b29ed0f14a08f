// The states from which the automaton is put together. Each is given what follows it, so a state is a whole stack:
// the innermost value's progress, then the rest of its parent, and so on out to the end of the document.

import { spend } from "../../budget.ts"
import { addBytes, type ByteSet, noBytes, SINGLE_BYTES } from "../../byte-set.ts"
import { MatchState, type PlainText, type Shortcut } from "../../match-state.ts"
import { shortestEnding } from "../../shortest.ts"
import { JsonState, Lexeme, type Outline, outlineOf } from "./mask.ts"
import { shortestValue } from "./shortest-values.ts"

const NO_BYTES = noBytes()

class End extends MatchState {
  readonly accepts = true

  next(): null {
    return null
  }

  nextBytes(): ByteSet {
    return NO_BYTES
  }
}

/** Accepts, and allows nothing more. */
export const END: MatchState = new End()

/** One ASCII character, then a state that is made when it is first needed. */
export class Punctuation extends MatchState {
  readonly accepts = false
  private readonly byte: number
  private after: MatchState | undefined = undefined

  constructor(
    character: string,
    private readonly makeAfter: () => MatchState,
    private readonly place?: string,
  ) {
    super()
    this.byte = character.charCodeAt(0)
  }

  next(byte: number): MatchState | null {
    return byte === this.byte ? (this.after ??= this.makeAfter()) : null
  }

  nextBytes(): ByteSet {
    return SINGLE_BYTES[this.byte]
  }

  override path(): string | undefined {
    return this.place
  }
}

/** Stands for a state that does not accept, and makes it when it is first needed. */
export class Deferred extends JsonState {
  readonly accepts = false
  private made: MatchState | undefined = undefined

  constructor(private readonly make: () => MatchState) {
    super()
  }

  get state(): MatchState {
    return (this.made ??= this.make())
  }

  next(byte: number): MatchState | null {
    return this.state.next(byte)
  }

  nextBytes(): ByteSet {
    return this.state.nextBytes()
  }

  override outline(parts: Outline): boolean {
    return outlineOf(this.state, parts)
  }

  override shortcuts(): Shortcut[] {
    return [["", this.state]]
  }

  override path(): string | undefined {
    return this.state.path()
  }
}

/** The rest of an object or array. Asked for the `shortest`, `choice` may leave out ways that cannot be. */
export class Rest extends Deferred {
  constructor(
    private readonly choice: (shortest?: boolean) => MatchState,
    /** Names the object or array, and how far it has come. */
    private readonly progress: () => string,
  ) {
    super(choice)
  }

  override shortcuts(): Shortcut[] {
    return [["", this.choice(true)]]
  }

  override stage(): string {
    return this.progress()
  }
}

/** A head, which many stacks share, and what follows it. */
interface Stacked {
  readonly head: object
  readonly after: MatchState
  followedBy(after: MatchState): MatchState
}

/** The start of a value of some schema, its `head`. */
export class Subvalue extends Deferred implements Stacked {
  constructor(
    readonly head: { path: string },
    readonly after: MatchState,
    private readonly expand: (after: MatchState) => MatchState,
  ) {
    super(() => expand(after))
  }

  followedBy(after: MatchState): MatchState {
    return new Subvalue(this.head, after, this.expand)
  }

  override shortcuts(): Shortcut[] {
    const text = shortestValue(this.expand, () => this.expand(END), this.path())
    return text === undefined ? [] : [[text, this.after]]
  }

  override path(): string {
    return this.head.path || "#"
  }
}

/** `lexeme`, then `after`. Where the lexeme may end, the two must not go on with the same byte. */
export function chain(lexeme: MatchState, after: MatchState, path?: string): MatchState {
  return new Chained(lexeme, after, path)
}

class Chained extends JsonState implements Stacked {
  readonly accepts: boolean
  private successor: Chained | undefined = undefined

  constructor(
    readonly head: MatchState,
    readonly after: MatchState,
    private readonly place: string | undefined,
    /** The states of this one occurrence of the lexeme, so that its loops stay loops. */
    private siblings?: Map<MatchState, Chained>,
  ) {
    super()
    this.accepts = head.accepts && after.accepts
  }

  next(byte: number): MatchState | null {
    const head = this.head.next(byte)
    if (head) return this.at(head)
    return this.head.accepts ? this.after.next(byte) : null
  }

  /** The same occurrence of the lexeme, at another of its states. */
  at(head: MatchState): MatchState {
    if (head === this.head) return this
    if (head === END) return this.after
    // Whitespace has one successor and never loops, so it is spared a table.
    if (isGap(this)) return (this.successor ??= new Chained(head, this.after, this.place))
    this.siblings ??= new Map([[this.head, this]])
    let state = this.siblings.get(head)
    if (!state) this.siblings.set(head, (state = new Chained(head, this.after, this.place, this.siblings)))
    return state
  }

  nextBytes(): ByteSet {
    const bytes = this.head.nextBytes()
    return this.head.accepts ? addBytes(bytes.slice(), this.after.nextBytes()) : bytes
  }

  followedBy(after: MatchState): MatchState {
    return new Chained(this.head, after, this.place)
  }

  override plainText(): PlainText | undefined {
    // Only a string's inside knows its plain tokens, and none of those can close it.
    return this.head.plainText()
  }

  override outline(parts: Outline): boolean {
    const { head } = this
    if (!(head instanceof Lexeme)) return super.outline(parts)
    parts.share(head.body(parts.longestToken))
    const { after } = this
    parts.walk(this, head.kind, head.kind === "value" ? { inside: head, after, isFlexible: isGap(after) } : undefined)
    return !head.accepts || outlineOf(after, parts)
  }

  override shortcuts(): Shortcut[] {
    return [[shortestEnding(this.head), this.after]]
  }

  override path(): string | undefined {
    return this.place ?? this.after.path()
  }
}

/** Whether flexible whitespace comes next. */
export function isGap(state: MatchState): boolean {
  const first = state instanceof Deferred ? state.state : state
  return first instanceof Chained && first.head instanceof Lexeme && first.head.kind === "gap"
}

/** The unions that each state is the youngest member of, by their members' ids. */
const unions = new WeakMap<MatchState, Map<string, MatchState>>()

/**
 * Any of one or more states, followed side by side. Stacks with the same head become one, followed by either of their
 * tails; otherwise a recursive union would double the stacks at each level of nesting.
 */
export function either(states: readonly MatchState[]): MatchState {
  if (states.length === 1) return states[0]
  if (states.length === 2 && areUnrelated(states[0], states[1])) return new Either(states)
  const alike = new Map<object, MatchState[]>()
  for (const state of states) {
    for (const member of state instanceof Either ? state.members : [state]) {
      const head = member instanceof Chained || member instanceof Subvalue ? member.head : member
      const group = alike.get(head)
      if (!group) alike.set(head, [member])
      else if (group[0] !== member) group.push(member)
    }
  }
  const members = [...alike.values()].map((group) => {
    const stacks = group as (MatchState & Stacked)[]
    return group.length === 1 ? group[0] : stacks[0].followedBy(either(stacks.map(({ after }) => after)))
  })
  return members.length === 1 ? members[0] : new Either(members)
}

/** The usual case, such as a comma or a closing bracket, in which there is nothing to merge. */
function areUnrelated(a: MatchState, b: MatchState): boolean {
  return a !== b && !(a instanceof Either || b instanceof Either || a instanceof Chained || a instanceof Subvalue)
}

class Either extends JsonState {
  readonly accepts: boolean
  private bytes: ByteSet | undefined = undefined

  constructor(readonly members: readonly MatchState[]) {
    super()
    this.accepts = members.some((member) => member.accepts)
  }

  next(byte: number): MatchState | null {
    spend(this.members.length)
    const states: MatchState[] = []
    let youngest = END
    let moved = false
    for (const member of this.members) {
      const state = member.next(byte)
      moved ||= state !== member
      if (!state) continue
      states.push(state)
      if (state.id > youngest.id) youngest = state
    }
    if (!moved) return this
    if (states.length < 2) return states[0] ?? null

    // Only lexemes loop, so other pairs need not be looked up.
    if (states.length === 2 && !(youngest instanceof Chained) && areUnrelated(states[0], states[1]))
      return new Either(states)
    let known = unions.get(youngest)
    if (!known) unions.set(youngest, (known = new Map()))
    const key = states.map(({ id }) => id).join()
    let union = known.get(key)
    if (!union) known.set(key, (union = either(states)))
    return union
  }

  nextBytes(): ByteSet {
    return (this.bytes ??= this.members.reduce((bytes, member) => addBytes(bytes, member.nextBytes()), noBytes()))
  }

  override plainText(): PlainText | undefined {
    return this.members
      .map((member) => member.plainText())
      .find((plain) => plain?.maxCharacters === Infinity && !plain.like)
  }

  override outline(parts: Outline): boolean {
    return this.members.every((member) => outlineOf(member, parts))
  }

  override shortcuts(): Shortcut[] {
    return this.members.map((member) => ["", member])
  }

  override path(): string | undefined {
    return this.members[0].path()
  }
}
