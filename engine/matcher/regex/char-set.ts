/** Code points, as the ascending places where membership flips: `[48, 58]` is the digits. */
export type CharSet = readonly number[]

/** One past the last code point. */
export const CODE_POINT_END = 0x110000
export const FIRST_HIGH_SURROGATE = 0xd800
export const FIRST_LOW_SURROGATE = 0xdc00
export const SURROGATE_END = 0xe000
export const FIRST_ASTRAL = 0x10000

export const ALL_CHARACTERS: CharSet = [0, CODE_POINT_END]
export const SURROGATES: CharSet = [FIRST_HIGH_SURROGATE, SURROGATE_END]
export const DIGITS: CharSet = [0x30, 0x3a]
export const WORD_CHARACTERS: CharSet = [0x30, 0x3a, 0x41, 0x5b, 0x5f, 0x60, 0x61, 0x7b]
/** The long s and the Kelvin sign, which are word characters under the flags `iu`. */
export const FOLDED_WORD_CHARACTERS: CharSet = setOf("\u017f\u212a")
export const LINE_BREAKS: CharSet = setOf("\n\r\u2028\u2029")
export const SPACES: CharSet = unite([
  LINE_BREAKS,
  [0x2000, 0x200b],
  setOf("\t\v\f \u00a0\u1680\u202f\u205f\u3000\ufeff"),
])

export function setOf(characters: Iterable<string>): CharSet {
  return unite(Array.from(characters, (character) => single(character.codePointAt(0)!)))
}

export function single(codePoint: number): CharSet {
  return [codePoint, codePoint + 1]
}

export function unite(sets: readonly CharSet[]): CharSet {
  const ranges: [number, number][] = []
  for (const set of sets) for (let at = 0; at < set.length; at += 2) ranges.push([set[at], set[at + 1]])
  const united: number[] = []
  for (const [from, end] of ranges.sort((a, b) => a[0] - b[0])) {
    const last = united.length - 1
    if (last > 0 && from <= united[last]) united[last] = Math.max(united[last], end)
    else united.push(from, end)
  }
  return united
}

export function invert(set: CharSet): CharSet {
  const flipped = set[0] === 0 ? set.slice(1) : [0, ...set]
  return flipped.at(-1) === CODE_POINT_END ? flipped.slice(0, -1) : [...flipped, CODE_POINT_END]
}

export function subtract(set: CharSet, removed: CharSet): CharSet {
  return invert(unite([invert(set), removed]))
}

export function includes(set: CharSet, subset: CharSet): boolean {
  let at = 0
  for (let inner = 0; inner < subset.length; inner += 2) {
    while (at < set.length && set[at + 1] < subset[inner + 1]) at += 2
    if (at === set.length || set[at] > subset[inner]) return false
  }
  return true
}

export function overlaps(a: CharSet, b: CharSet): boolean {
  return !includes(invert(a), b)
}
