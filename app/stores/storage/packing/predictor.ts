// Predicts JSON text bit by bit, by context mixing as in the PAQ compressors. Links depend on every detail here, so a
// change needs a new version of the link. Only exact arithmetic is used, so that all browsers agree.

const CONTEXTS = 11
const TABLE_BITS = 22
const PLACES = 20
const FIRST_WEIGHT = 0.2
const LEARNING_RATE = 0.01
const SURE_STREAK = 16
/** How many levels of a counter's experience the mixer tells apart. */
const LEVELS = 4
const MAX_LOG_ODDS = 12

const [QUOTE, BACKSLASH, COLON] = new TextEncoder().encode('"\\:')
const PUNCTUATION = new Set(new TextEncoder().encode(",{}[]"))

/** Writes `bit` and gives it back, or reads a bit and ignores `bit`. `probability` is that of a one. */
export type BitCoder = (probability: number, bit: number) => number

export class Predictor {
  readonly #contexts = new JsonContexts()
  /** By a hash of a context and the byte's bits so far: a probability of a one in 16 bits, a check byte, a count. */
  readonly #counters = new Uint32Array(2 ** TABLE_BITS)
  readonly #slots = new Int32Array(CONTEXTS)
  readonly #logOdds = new Float64Array(CONTEXTS)
  readonly #weights = new Float64Array(PLACES * CONTEXTS * LEVELS).fill(FIRST_WEIGHT)
  readonly #weightPlaces = new Int32Array(CONTEXTS)
  /** By a hash of a key and the field so far: the byte that came next, and how many times running. */
  readonly #habits = new Map<number, { byte: number; streak: number }>()

  /** Takes one byte through `coder`, and learns from it. Gives the byte that was written or read. */
  code(byte: number, coder: BitCoder): number {
    const habit = this.#habits.get(this.#contexts.inField) ?? { byte: -1, streak: 0 }
    // Most of JSON is keys and punctuation, which one bit can confirm. This is for speed.
    const isUsual = habit.streak >= SURE_STREAK && coder(1 - 0.2 / habit.streak, Number(byte === habit.byte)) === 1
    let bits = isUsual ? 256 + habit.byte : 1
    for (let shift = 7; bits < 256; shift--) {
      const probability = this.#predict(bits)
      const bit = coder(probability, (byte >>> shift) & 1)
      this.#learn(bit, probability)
      bits = 2 * bits + bit
    }
    habit.streak = habit.byte === bits - 256 ? habit.streak + 1 : 0
    habit.byte = bits - 256
    this.#habits.set(this.#contexts.inField, habit)
    this.#contexts.add(habit.byte)
    return habit.byte
  }

  /** `bits` are those of this byte so far, after a leading one. */
  #predict(bits: number): number {
    const { hashes, place } = this.#contexts
    let sum = 0
    for (let index = 0; index < CONTEXTS; index++) {
      const hash = hashes[index]
      const slot = (this.#slots[index] = (hash >>> (32 - TABLE_BITS)) ^ bits)
      if (((this.#counters[slot] >>> 8) & 255) !== (hash & 255)) this.#counters[slot] = (hash & 255) << 8
      const counter = this.#counters[slot]
      const sightings = counter & 255
      const level = Math.min(LEVELS - 1, 31 - Math.clz32(sightings | 1))
      this.#weightPlaces[index] = (place * CONTEXTS + index) * LEVELS + level
      this.#logOdds[index] = sightings === 0 ? 0 : LOG_ODDS[counter >>> 20]
      sum += this.#weights[this.#weightPlaces[index]] * this.#logOdds[index]
    }
    return logistic(sum)
  }

  #learn(bit: number, probability: number): void {
    const step = LEARNING_RATE * (bit - probability)
    for (let index = 0; index < CONTEXTS; index++) {
      this.#weights[this.#weightPlaces[index]] += step * this.#logOdds[index]
      const counter = this.#counters[this.#slots[index]]
      const sightings = counter & 255
      const before = sightings === 0 ? 32768 : counter >>> 16
      const after = before + (bit * 65535 - before) / (sightings + 1.3)
      this.#counters[this.#slots[index]] = (after << 16) | (counter & 0xff00) | Math.min(sightings + 1, 255)
    }
  }
}

/** What a byte is predicted from: the bytes before it, and where it stands among keys and values. */
class JsonContexts {
  readonly hashes = new Int32Array(CONTEXTS)
  /** Chooses the mixer's weights: a key or a value, and how far into it. */
  place = 0
  /** A hash of the last key and the field so far. */
  inField = 0
  readonly #recent = new Uint8Array(16)
  readonly #lastValues = new Map<number, { hash: number; bytes: number[] }>()
  #inString = false
  #isEscaped = false
  #inValue = false
  /** The bytes of this key or value so far. It and the next two are hashes. */
  #field = 0
  #key = 0
  #previousValue = 0
  #value: number[] = []
  /** Whether this value has so far been the same as its key's last. */
  #repeats = true

  add(byte: number): void {
    this.#follow(byte)
    this.#recent.copyWithin(1, 0)[0] = byte
    const { hashes } = this
    for (let length = 1, hash = 0, index = 0; length <= this.#recent.length; length++) {
      hash = mix(hash + length, this.#recent[length - 1])
      if (length <= 4 || length === 6 || length === 16) hashes[index++] = hash
    }
    const inField = (this.inField = mix(this.#key, this.#field))
    const depth = this.#inValue ? Math.min(this.#value.length, 8) : -1
    const last = this.#lastValues.get(this.#key)
    const expected = last?.bytes[this.#value.length] ?? 0
    hashes[6] = inField
    hashes[7] = mix(inField, this.#previousValue)
    hashes[8] = this.#inValue && this.#repeats ? mix(mix(this.#key, depth), expected) : mix(this.#key, depth + 99)
    hashes[9] = this.#inValue ? mix(1, this.#field) : mix(2, this.#field)
    hashes[10] = mix(inField + 1, last?.hash ?? 0)
    this.place = 2 * (depth + 1) + Number(this.#inString)
  }

  #follow(byte: number): void {
    if (byte === QUOTE && !this.#isEscaped) this.#inString = !this.#inString
    this.#isEscaped = byte === BACKSLASH && !this.#isEscaped
    if (byte === COLON && !this.#inString) {
      this.#key = this.#field
      this.#start(true)
    } else if (PUNCTUATION.has(byte) && this.#inValue && !this.#inString) {
      this.#previousValue = this.#field
      this.#lastValues.set(this.#key, { hash: this.#field, bytes: [...this.#value, byte] })
      this.#start(false)
    } else {
      this.#repeats &&= this.#lastValues.get(this.#key)?.bytes[this.#value.length] === byte
      this.#field = mix(this.#field + 1, byte)
      this.#value.push(byte)
    }
  }

  #start(inValue: boolean): void {
    this.#inValue = inValue
    this.#field = 0
    this.#value = []
    this.#repeats = true
  }
}

function mix(hash: number, value: number): number {
  hash = Math.imul(hash ^ Math.imul(value + 1, 0x85ebca6b), 0x9e3779b1)
  return hash ^ (hash >>> 15)
}

/** Close to 1 / (1 + e ** -x). `Math.exp` may differ between browsers. */
function logistic(x: number): number {
  let power = 1 - Math.min(Math.max(x, -MAX_LOG_ODDS), MAX_LOG_ODDS) / 1024
  for (let squarings = 0; squarings < 10; squarings++) power *= power
  return 1 / (1 + power)
}

/** The inverse of `logistic`, for probabilities in 12 bits. */
const LOG_ODDS = new Float64Array(4096)
for (let at = 0, x = -MAX_LOG_ODDS; at < LOG_ODDS.length; at++) {
  while (logistic(x) < (at + 0.5) / LOG_ODDS.length) x += 1 / 256
  LOG_ODDS[at] = x
}
