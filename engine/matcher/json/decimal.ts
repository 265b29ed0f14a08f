import { EspalierError } from "../../errors.ts"

/** Doubles run from 5e-324 to 1.8e308. */
const MAX_DIGITS = 400

/** An exact decimal number: `coefficient` times ten to the `exponent`. */
export class Decimal {
  /** Has no trailing zero, so that equal numbers have equal fields. */
  readonly coefficient: bigint
  readonly exponent: number

  constructor(
    coefficient: bigint,
    exponent = 0,
    /** How its source wrote it, such as `1.0`. */
    readonly spelling?: string,
  ) {
    for (; coefficient !== 0n && coefficient % 10n === 0n; coefficient /= 10n) exponent++
    this.coefficient = coefficient
    this.exponent = coefficient === 0n ? 0 : exponent
  }

  /** From a JSON number. */
  static parse(text: string): Decimal {
    const [, whole, fraction = "", power = "0"] = /^(-?\d+)(?:\.(\d+))?(?:[eE](.+))?$/.exec(text)!
    if (text.length > MAX_DIGITS || Math.abs(Number(power)) > MAX_DIGITS) {
      throw new EspalierError("limit", `The number ${text.slice(0, 20)} has more than ${MAX_DIGITS} digits.`)
    }
    return new Decimal(BigInt(whole + fraction), Number(power) - fraction.length, text)
  }

  /** The significant digits. */
  get digits(): string {
    return String(this.coefficient < 0n ? -this.coefficient : this.coefficient)
  }

  /** How many digits stand before the point: 3 for 123.4, and -1 for 0.05. */
  get magnitude(): number {
    return this.digits.length + this.exponent
  }

  /** How many digits stand after the point. */
  get places(): number {
    return Math.max(0, -this.exponent)
  }

  /** The number times ten to the `places`, which must make it whole. */
  scaled(places: number): bigint {
    return this.coefficient * powerOfTen(this.exponent + places)
  }

  compare(other: Decimal): number {
    const places = Math.max(this.places, other.places)
    return Math.sign(Number(this.scaled(places) - other.scaled(places)))
  }

  isMultipleOf(step: Decimal): boolean {
    const places = Math.max(this.places, step.places)
    return this.scaled(places) % step.scaled(places) === 0n
  }

  commonMultiple(other: Decimal): Decimal {
    if (other === this) return this
    const places = Math.max(this.places, other.places)
    return new Decimal(leastCommonMultiple(this.scaled(places), other.scaled(places)), -places)
  }

  /** Without an exponent or a needless zero. */
  toString(): string {
    const { places } = this
    if (places === 0) return String(this.scaled(0))
    const digits = this.digits.padStart(places + 1, "0")
    return `${this.coefficient < 0n ? "-" : ""}${digits.slice(0, -places)}.${digits.slice(-places)}`
  }
}

/** The step of integers that have no `multipleOf`. */
export const ONE = new Decimal(1n)

const powers: bigint[] = []

export function powerOfTen(exponent: number): bigint {
  return (powers[exponent] ??= 10n ** BigInt(exponent))
}

export function leastCommonMultiple(a: bigint, b: bigint): bigint {
  let [divisor, rest] = [a, b]
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest]
  return (a / divisor) * b
}
