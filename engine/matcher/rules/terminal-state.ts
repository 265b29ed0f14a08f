import { spend } from "../budget.ts"
import type { ByteSet } from "../byte-set.ts"
import type { MatchState } from "../match-state.ts"
import { reserve, StateTable } from "../state-table.ts"

const states = new StateTable<MatchState, TerminalState>()
const SMALL_LETTERS = Array.from({ length: 26 }, (_, index) => 0x61 + index)

/** A state of a terminal's automaton, with its edges kept. */
export class TerminalState {
  readonly state: MatchState
  readonly accepts: boolean
  readonly bytes: ByteSet
  readonly goesOn: boolean
  #edges: (TerminalState | undefined)[] | undefined = undefined
  #loops = -1

  static of(state: MatchState): TerminalState {
    return states.get(state) ?? states.add(state, new TerminalState(state))
  }

  private constructor(state: MatchState) {
    this.state = state
    this.accepts = state.accepts
    this.bytes = state.nextBytes()
    this.goesOn = this.bytes.some(Boolean)
  }

  /** `byte` must be among `bytes`. */
  next(byte: number): TerminalState {
    return this.#edges?.[byte] ?? this.#follow(byte)
  }

  /** Whether every small letter leads back here, and with `capitals` every other ASCII letter too. */
  loopsOnLetters(capitals: boolean): boolean {
    if (this.#loops < 0) {
      const loops = (byte: number): boolean => (this.bytes[byte >>> 5] & (1 << byte)) !== 0 && this.next(byte) === this
      this.#loops = !SMALL_LETTERS.every(loops) ? 0 : SMALL_LETTERS.every((byte) => loops(byte - 0x20)) ? 2 : 1
    }
    return this.#loops > Number(capitals)
  }

  forget(): void {
    this.#edges = undefined
  }

  #follow(byte: number): TerminalState {
    spend(4)
    const next = TerminalState.of(this.state.next(byte)!)
    if (!this.#edges) reserve(2048)
    // oxlint-disable-next-line unicorn/no-new-array -- the holes are the edges not yet followed
    return ((this.#edges ??= new Array<TerminalState | undefined>(256))[byte] = next)
  }
}
