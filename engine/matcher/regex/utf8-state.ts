// An automaton over code points, read a byte of UTF-8 at a time.
import { addRange, type ByteSet, noBytes } from "../byte-set.ts"
import type { Counts } from "../counts.ts"
import { type Bracket, MatchState, type PlainText } from "../match-state.ts"
import { StateTable } from "../state-table.ts"
import { bracketOf } from "./bracket.ts"
import { firstMove, movesOf } from "./moves.ts"
import { allowsWords, plainRoom, plainRun } from "./plain-run.ts"
import { countsOf, type Move, type Term } from "./term.ts"

/** By the number of bytes that follow a lead byte: the lowest such lead, and the lowest code point that needs them. */
const FIRST_LEAD = [0, 0xc0, 0xe0, 0xf0]
const FIRST_CODE_POINT = [0, 0x80, 0x800, 0x10000, 0x110000]
const CONTINUATIONS = addRange(noBytes(), 0x80, 0xbf)

const states = new StateTable<number | string, MatchState>()

/** `term` must not be empty. */
export function utf8State(term: Term): MatchState {
  return states.get(term.id * 4) ?? states.add(term.id * 4, new BetweenCharacters(term))
}

class BetweenCharacters extends MatchState {
  readonly accepts: boolean
  private readonly term: Term
  private bytes: ByteSet | undefined = undefined
  /** The latest move that `next` took, since a walk asks for bytes in order, and where it led. */
  private move: Move | undefined = undefined
  private moved: MatchState | null = null

  constructor(term: Term) {
    super()
    this.term = term
    this.accepts = term.accepts
  }

  next(byte: number): MatchState | null {
    if (byte < 0x80) return this.nextAscii(byte)
    if (byte < 0xc0 || byte > 0xf4) return null
    const missing = byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : 3
    return narrow(this.term, (byte - FIRST_LEAD[missing]) << (6 * missing), missing, FIRST_CODE_POINT[missing])
  }

  nextBytes(): ByteSet {
    if (this.bytes) return this.bytes
    const bytes = noBytes()
    for (const { from, to } of movesOf(this.term)) {
      for (let missing = 0; missing < 4; missing++) {
        const low = Math.max(from, FIRST_CODE_POINT[missing])
        const high = Math.min(to, FIRST_CODE_POINT[missing + 1] - 1)
        const shift = 6 * missing
        if (low <= high) addRange(bytes, FIRST_LEAD[missing] + (low >> shift), FIRST_LEAD[missing] + (high >> shift))
      }
    }
    return (this.bytes = bytes)
  }

  override plainText(): PlainText | undefined {
    const run = plainRun(this.term)
    return run && { maxCharacters: run.maxCharacters, like: run.like && utf8State(run.like) }
  }

  override plainRoom(): number {
    return this.term.isCounted ? plainRoom(this.term) : 0
  }

  override allowsWords(): boolean {
    return allowsWords(this.term)
  }

  override minLength(): number {
    return Math.ceil(this.term.minLength)
  }

  override counts(): Counts | undefined {
    return this.term.isCounted ? countsOf(this.term) : undefined
  }

  override bracket(rounds: number): Bracket | undefined {
    const terms = bracketOf(this.term, rounds)
    return terms && { lower: utf8State(terms.lower), upper: utf8State(terms.upper) }
  }

  forget(): void {
    this.move = undefined
    this.moved = null
  }

  private nextAscii(byte: number): MatchState | null {
    if (this.move && byte >= this.move.from && byte <= this.move.to) return this.moved
    const moves = movesOf(this.term)
    const move = moves.at(firstMove(moves, byte))
    if (!move || move.from > byte) return null
    this.moved = utf8State(move.target)
    this.move = move
    return this.moved
  }
}

/** Inside a character whose other bytes decide what follows, or whether anything does. */
class UndecidedCharacter extends MatchState {
  readonly accepts = false
  private readonly term: Term
  private readonly block: number
  private readonly missing: number
  private readonly lowest: number

  constructor(term: Term, block: number, missing: number, lowest: number) {
    super()
    this.term = term
    this.block = block
    this.missing = missing
    this.lowest = lowest
  }

  next(byte: number): MatchState | null {
    if (byte >> 6 !== 2) return null
    const missing = this.missing - 1
    return narrow(this.term, this.block + ((byte & 0x3f) << (6 * missing)), missing, this.lowest)
  }

  nextBytes(): ByteSet {
    const bytes = noBytes()
    const moves = movesOf(this.term)
    const shift = 6 * (this.missing - 1)
    const [first, last] = [Math.max(this.block, this.lowest), this.block + (64 << shift) - 1]
    for (let index = firstMove(moves, first); index < moves.length && moves[index].from <= last; index++) {
      const low = Math.max(moves[index].from, first) - this.block
      const high = Math.min(moves[index].to, last) - this.block
      addRange(bytes, 0x80 + (low >> shift), 0x80 + (high >> shift))
    }
    return bytes
  }
}

/** Inside a character whose other bytes may be any. */
class DecidedCharacter extends MatchState {
  readonly accepts = false
  private readonly target: Term
  private readonly missing: number

  constructor(target: Term, missing: number) {
    super()
    this.target = target
    this.missing = missing
  }

  next(byte: number): MatchState | null {
    return byte >> 6 === 2 ? decided(this.target, this.missing - 1) : null
  }

  nextBytes(): ByteSet {
    return CONTINUATIONS
  }
}

/**
 * The state once the next character is known to lie in the block that starts at `block`, with `missing` bytes to come.
 * Code points under `lowest` have a shorter spelling, and do not count.
 */
function narrow(term: Term, block: number, missing: number, lowest: number): MatchState | null {
  const [first, last] = [Math.max(block, lowest), block + (1 << (6 * missing)) - 1]
  if (first > last) return null
  const moves = movesOf(term)
  const move = moves.at(firstMove(moves, first))
  if (!move || move.from > last) return null
  if (first === block && move.from <= first && move.to >= last) return decided(move.target, missing)
  const key = `${term.id},${block},${missing}`
  return states.get(key) ?? states.add(key, new UndecidedCharacter(term, block, missing, lowest))
}

function decided(target: Term, missing: number): MatchState {
  if (missing === 0) return utf8State(target)
  const key = target.id * 4 + missing
  return states.get(key) ?? states.add(key, new DecidedCharacter(target, missing), 96)
}
