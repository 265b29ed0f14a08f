// Which digits can start a number of a shape. All arithmetic is exact, on whole multiples of ten to the `-scale`.
//
// Whoever reads the JSON will round it to a double. Rounding keeps an inclusive bound, but it can undo "is not", as
// 1.00000000000000000001 is 1 again. So exclusive bounds move inwards by one unit of the 15th digit, and numbers that
// must differ from others have 15 digits, which doubles always tell apart.

import { spend } from "../budget.ts"
import { Decimal, leastCommonMultiple, ONE, powerOfTen } from "../decimal.ts"
import type { NumberBound, NumberShape } from "../schema/schema.ts"

/** On each side of the point, unless the schema's own numbers need more. */
const MAX_DIGITS = 32
const SAFE_DIGITS = 15
/** The magnitudes of finite doubles that are not zero. */
const MAGNITUDES = { min: -322, max: 308 }

/** The absolute values allowed under one sign. */
interface Side {
  from: bigint
  /** Absent if there is no bound. */
  to?: bigint
  /** The significant digits of the two. */
  digits: string[]
}

/** A number's text so far, before any exponent. */
export interface Mantissa {
  negative: boolean
  whole: string
  /** Absent before the point. */
  fraction?: string
}

export class NumberRange {
  private readonly scale: number
  private readonly step: bigint
  private readonly avoid: bigint[]
  /** Values that are equal modulo this are multiples of the same divisors. */
  private readonly modulus: bigint
  private readonly positive: Side
  private readonly negative: Side
  private readonly maxWhole: number
  /** How many digits may follow the point, given how many significant ones precede it. */
  private readonly maxPlaces: (whole: number) => number
  private readonly allowsExponent: boolean

  /** With `distinct`, numbers with different values stay different as doubles, and have no exponent. */
  constructor(shape: NumberShape, distinct: boolean) {
    const { step, avoid, integer } = shape
    const own = [shape.low?.value, shape.high?.value, ...avoid].filter((value) => value !== undefined)
    const needed = Math.max(0, ...own.map(({ places }) => places)) + 1
    const isFragile = distinct || avoid.length > 0
    if (step) this.maxPlaces = () => (integer ? 0 : step.places + 1)
    else this.maxPlaces = (whole) => Math.max(needed, isFragile ? SAFE_DIGITS - whole : MAX_DIGITS)
    this.allowsExponent = !step && !isFragile

    const [low, high] = this.allowsExponent
      ? [inwards(shape.low, 1n), inwards(shape.high, -1n)]
      : [shape.low, shape.high]
    this.scale = Math.max(this.maxPlaces(0), needed - 1, low?.value.places ?? 0, high?.value.places ?? 0)
    this.step = step?.scaled(this.scale) ?? 1n
    this.avoid = avoid.map((divisor) => divisor.scaled(this.scale))
    this.modulus = this.avoid.reduce(leastCommonMultiple, this.step)
    const from = low && low.value.scaled(this.scale) + (low.exclusive ? 1n : 0n)
    const to = high && high.value.scaled(this.scale) - (high.exclusive ? 1n : 0n)
    this.positive = sideOf(from, to)
    this.negative = sideOf(to === undefined ? to : -to, from === undefined ? from : -from)

    const least = this.step + this.positive.from + this.negative.from
    const usual = isFragile || (step && step !== ONE) ? SAFE_DIGITS - (step?.places ?? 0) : MAX_DIGITS
    this.maxWhole = Math.max(usual, 1, String(least).length - this.scale + 1)
    // "-0" is only worth its sign where negative numbers are allowed anyway.
    if (distinct || this.countOn(this.negative, 1n, 1) === 0) this.negative.from ||= 1n
  }

  /** How many values there are at least, counting no further than `enough`. */
  count(enough: number): number {
    return Math.min(enough, this.countOn(this.positive, 0n, enough) + this.countOn(this.negative, 1n, enough))
  }

  /** Whether some allowed number starts so. */
  canStart({ negative, whole, fraction }: Mantissa): boolean {
    const side = negative ? this.negative : this.positive
    if (whole === "") return this.countOn(side, 0n, 1) > 0
    if (fraction !== undefined || whole === "0") {
      const length = whole === "0" ? 0 : whole.length
      const written = fraction?.length ?? 0
      if (fraction !== undefined && Math.max(1, written) > this.maxPlaces(length)) return false
      const from = this.valueOf(whole, fraction)
      return this.countIn(side, from, from + powerOfTen(this.scale - written) - 1n, length, 1) > 0
    }
    const digits = BigInt(whole)
    for (let length = whole.length; length <= this.maxWhole; length++) {
      const unit = powerOfTen(this.scale + length - whole.length)
      if (side.to !== undefined && digits * unit > side.to) break
      if (this.countIn(side, digits * unit, (digits + 1n) * unit - 1n, length, 1) > 0) return true
    }
    return false
  }

  /** Whether a mantissa that can start a number is one already. */
  has({ negative, whole, fraction }: Mantissa): boolean {
    if (whole === "" || fraction === "") return false
    const value = this.valueOf(whole, fraction)
    return this.countIn(negative ? this.negative : this.positive, value, value, 0, 1) > 0
  }

  /**
   * The exponents that may follow a mantissa that is itself allowed. No other may have one, or a model that wrote 150
   * against a maximum of 100 would be led on to "150e-1".
   */
  exponents(mantissa: Mantissa): { min: number; max: number } | undefined {
    const digits = significantDigits(mantissa)
    if (!this.allowsExponent || digits === "") return undefined
    const {
      from,
      to,
      digits: [low, high],
    } = mantissa.negative ? this.negative : this.positive
    const magnitude = digits.length - (mantissa.fraction?.length ?? 0)
    const padded = (bound: string): number => order(digits.padEnd(bound.length, "0"), bound)
    // A lower bound of one unit stands for "above zero".
    const least = from > 1n ? String(from).length - this.scale + Number(padded(low) < 0) : -Infinity
    const most = to === undefined ? Infinity : String(to).length - this.scale - Number(padded(high) > 0)
    return {
      min: Math.min(0, Math.max(least, MAGNITUDES.min) - magnitude),
      max: Math.max(0, Math.min(most, MAGNITUDES.max) - magnitude),
    }
  }

  /** Mantissas with the same key go on in the same ways. */
  keyOf(mantissa: Mantissa): string {
    const { negative, whole, fraction } = mantissa
    const digits = significantDigits(mantissa)
    const [low, high] = (negative ? this.negative : this.positive).digits
    const isTrivial = this.modulus === 1n || (fraction?.length ?? 0) > this.scale
    const remainder = isTrivial ? 0 : this.valueOf(whole, fraction) % this.modulus
    return `${+negative} ${whole.length} ${fraction?.length} ${digits.length} ${order(digits, low)} ${order(digits, high)} ${remainder}`
  }

  private valueOf(whole: string, fraction = ""): bigint {
    return BigInt(whole + fraction) * powerOfTen(this.scale - fraction.length)
  }

  private countOn(side: Side, least: bigint, enough: number): number {
    let count = 0
    for (let length = 0; length <= this.maxWhole && count < enough; length++) {
      const from = length === 0 ? least : powerOfTen(this.scale + length - 1)
      if (side.to !== undefined && from > side.to) break
      count += this.countIn(side, from, powerOfTen(this.scale + length) - 1n, length, enough - count)
    }
    return count
  }

  /** Counts allowed values from `from` to `to`, all with `length` digits before the point. */
  private countIn(side: Side, from: bigint, to: bigint, length: number, enough: number): number {
    if (from < side.from) from = side.from
    if (side.to !== undefined && to > side.to) to = side.to
    if (from > to) return 0
    const grid = powerOfTen(this.scale - this.maxPlaces(length))
    const step = this.step > grid ? this.step : grid
    let value = ((from + step - 1n) / step) * step
    if (value > to || this.avoid.some((divisor) => step % divisor === 0n)) return 0
    if (this.avoid.length === 0) return Math.min(enough, Number((to - value) / step) + 1)
    let count = 0
    for (; value <= to && count < enough; value += step) {
      spend(1)
      if (this.avoid.every((divisor) => value % divisor !== 0n)) count++
    }
    return count
  }
}

function sideOf(from = 0n, to: bigint | undefined): Side {
  if (from < 0n) from = 0n
  return { from, to, digits: [from, to ?? 0n].map((bound) => String(bound).replace(/0+$/, "")) }
}

function inwards(bound: NumberBound | undefined, direction: bigint): NumberBound | undefined {
  if (!bound?.exclusive || bound.value.coefficient === 0n) return bound
  const unit = bound.value.magnitude - SAFE_DIGITS
  const places = Math.max(bound.value.places, -unit)
  return {
    value: new Decimal(bound.value.scaled(places) + direction * powerOfTen(places + unit), -places),
    exclusive: false,
  }
}

function significantDigits({ whole, fraction = "" }: Mantissa): string {
  return whole === "0" ? fraction.replace(/^0+/, "") : whole + fraction
}

/** Compares `digits` with as many of a bound's. */
function order(digits: string, bound: string): number {
  if (bound === "") return 0
  const start = bound.slice(0, digits.length).padEnd(digits.length, "0")
  return digits < start ? -1 : digits > start ? 1 : 0
}
