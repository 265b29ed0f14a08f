// Whitespace such as `[ \t]{0,64}` has a state for each count, and tokens of spaces reach them all in the first mask.
// Counting here is far cheaper than a derivative for each.
import { addBytes, addRange, type ByteSet, hasByte, noBytes } from "../byte-set.ts"
import { MatchState } from "../match-state.ts"
import { type Term, utf8State } from "../regex/index.ts"
import { asRun, EMPTY } from "../regex/term.ts"

/** As `utf8State`. */
export function terminalStart(term: Term): MatchState {
  const [head, tail] = term.shape.kind === "concat" ? [term.shape.head, term.shape.tail] : [term, EMPTY]
  const run = asRun(head)
  if (!run || run.min > 0 || run.max > 1000 || run.set.at(-1)! > 0x21 || !tail.accepts) return utf8State(term)
  const bytes = noBytes()
  for (let at = 0; at < run.set.length; at += 2) addRange(bytes, run.set[at], run.set[at + 1] - 1)
  const after = utf8State(tail)
  if (after.nextBytes().some((word, at) => word & bytes[at])) return utf8State(term)
  return new CountedRun({ bytes, allBytes: addBytes([...bytes], after.nextBytes()), after }, run.max)
}

interface ByteRun {
  bytes: ByteSet
  /** Also those that start what comes after, none of which is in the run. */
  allBytes: ByteSet
  after: MatchState
}

class CountedRun extends MatchState {
  readonly accepts = true
  readonly #run: ByteRun
  readonly #left: number
  #shorter: MatchState | undefined = undefined

  constructor(run: ByteRun, left: number) {
    super()
    this.#run = run
    this.#left = left
  }

  next(byte: number): MatchState | null {
    const { bytes, after } = this.#run
    if (!hasByte(bytes, byte)) return after.next(byte)
    return (this.#shorter ??= this.#left > 1 ? new CountedRun(this.#run, this.#left - 1) : after)
  }

  nextBytes(): ByteSet {
    return this.#run.allBytes
  }
}
