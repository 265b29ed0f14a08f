import { addByte, type ByteSet, noBytes } from "../../byte-set.ts"
import type { MatchState } from "../../match-state.ts"
import { StateTable } from "../../state-table.ts"
import { type Decimal, ONE } from "../decimal.ts"
import type { NumberShape } from "../schema/schema.ts"
import { type Mantissa, NumberRange } from "../values/number-range.ts"

import { Lexeme } from "./mask.ts"

const DIGITS = "0123456789"

const starts = new StateTable<string, MatchState>()

/** The numbers of a shape that has some and does not list them. See NumberRange for `distinct`. */
export function numberLexeme(shape: NumberShape, distinct: boolean): MatchState {
  const { low, high, step, avoid, integer } = shape
  const key = [
    low?.value,
    low?.exclusive,
    high?.value,
    high?.exclusive,
    step === ONE || step,
    integer,
    distinct,
    ...avoid,
  ].join()
  const make = (): MatchState =>
    new MantissaState(new NumberRange(shape, distinct), { negative: false, whole: "" }, new Map())
  return starts.get(key) ?? starts.add(key, make(), 16_000)
}

/** How a listed number may be written: plainly, as the schema has it, as JavaScript prints it, or as Python does. */
export function spellingsOf(value: Decimal, { integer }: NumberShape, distinct: boolean): string[] {
  const plain = String(value)
  if (distinct || integer) return [plain]
  const printed = String(Number(plain))
  const isExact = printed.includes("e") && value.digits.length <= 15
  return [plain, value.spelling ?? plain, isExact ? printed : plain, value.places > 0 ? plain : `${plain}.0`]
}

/** A state with few ways on, all of which are worked out at once. */
abstract class Tabulated extends Lexeme {
  readonly kind = "number"
  private readonly bytes = noBytes()
  private table: (MatchState | undefined)[] | undefined = undefined

  protected abstract after(character: string): MatchState | null

  next(byte: number): MatchState | null {
    return (this.table ?? this.tabulate())[byte] ?? null
  }

  nextBytes(): ByteSet {
    if (!this.table) this.tabulate()
    return this.bytes
  }

  private tabulate(): (MatchState | undefined)[] {
    const table: (MatchState | undefined)[] = []
    for (const character of `+-.${DIGITS}Ee`) {
      const state = this.after(character)
      if (!state) continue
      table[character.charCodeAt(0)] = state
      addByte(this.bytes, character.charCodeAt(0))
    }
    return (this.table = table)
  }
}

class MantissaState extends Tabulated {
  readonly accepts: boolean

  constructor(
    private readonly range: NumberRange,
    /** One of the texts that lead here. */
    private readonly mantissa: Mantissa,
    private readonly states: Map<string, MatchState | null>,
  ) {
    super()
    this.accepts = range.has(mantissa)
  }

  protected after(character: string): MatchState | null {
    const { negative, whole, fraction } = this.mantissa
    if (character === "+") return null
    if (character === "-") return negative || whole !== "" ? null : this.stateOf({ negative: true, whole })
    if (character === ".")
      return whole === "" || fraction !== undefined ? null : this.stateOf({ negative, whole, fraction: "" })
    if (DIGITS.includes(character)) {
      if (fraction !== undefined) return this.stateOf({ negative, whole, fraction: fraction + character })
      return whole === "0" ? null : this.stateOf({ negative, whole: whole + character })
    }
    const exponents = this.accepts && this.range.exponents(this.mantissa)
    return exponents ? new ExponentState(exponents, "") : null
  }

  private stateOf(mantissa: Mantissa): MatchState | null {
    const { range, states } = this
    const key = range.keyOf(mantissa)
    if (!states.has(key)) states.set(key, range.canStart(mantissa) ? new MantissaState(range, mantissa, states) : null)
    return states.get(key)!
  }
}

/** After the "e". Zero is always in range, so every prefix that is in range can end. */
class ExponentState extends Tabulated {
  readonly accepts: boolean

  constructor(
    private readonly range: { min: number; max: number },
    private readonly text: string,
  ) {
    super()
    this.accepts = /\d/.test(text)
  }

  protected after(character: string): MatchState | null {
    const text = this.text + character
    const exponent = Number(text) || 0
    const isAllowed = /^[+-]?\d{0,3}$/.test(text) && exponent >= this.range.min && exponent <= this.range.max
    return isAllowed ? new ExponentState(this.range, text) : null
  }
}
