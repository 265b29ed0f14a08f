// Between letters, which are bytes and control tokens, and the strings that a trace shows.
import type { Letter } from "../matcher/parser/steps.ts"

const encoder = new TextEncoder()
const decoder = new TextDecoder("utf-8", { ignoreBOM: true })

export const bytesOf = (text: string): Uint8Array => encoder.encode(text)

export const isContinuation = (letter: Letter): boolean => typeof letter === "number" && (letter & 0xc0) === 0x80

/** How many bytes the character that starts with `lead` has. */
export function characterLength(lead: Letter): number {
  return typeof lead === "string" || lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
}

/** `end`, or the start of the character that is unfinished there. */
export function wholeUpTo(letters: ArrayLike<Letter>, end: number): number {
  let start = end - 1
  while (start > 0 && end - start < 3 && isContinuation(letters[start])) start--
  return start >= 0 && start + characterLength(letters[start]) > end ? start : end
}

/** The text of whole characters and control tokens. */
export function textOf(letters: readonly Letter[]): string {
  if (letters.every((letter) => typeof letter === "number")) return decoder.decode(Uint8Array.from(letters))
  return decoder.decode(
    Uint8Array.from(letters.flatMap((letter) => (typeof letter === "string" ? [...bytesOf(letter)] : letter))),
  )
}

/** For each place in the letters, the length in UTF-16 units of the text before it. */
export function textOffsets(letters: readonly Letter[]): number[] {
  const offsets = [0]
  for (const letter of letters) {
    const units = typeof letter === "string" ? letter.length : isContinuation(letter) ? 0 : letter < 0xf0 ? 1 : 2
    offsets.push(offsets[offsets.length - 1] + units)
  }
  return offsets
}

/** A token as people read it. Where that cannot be exact, stray bytes show as `\xF0` and `bytes` has them all. */
export function spell(bytes: Uint8Array): { text: string; bytes?: string } {
  const text = decoder.decode(bytes)
  if (!text.includes("\uFFFD")) return { text }
  let shown = ""
  for (let at = 0; at < bytes.length;) {
    const part = bytes.subarray(at, at + characterLength(bytes[at]))
    const character = decoder.decode(part)
    const isWhole = !character.includes("\uFFFD") || toHex(part) === "efbfbd"
    shown += isWhole ? character : `\\x${toHex([bytes[at]]).toUpperCase()}`
    at += isWhole ? part.length : 1
  }
  return shown === text ? { text } : { text: shown, bytes: toHex(bytes) }
}

export function toHex(bytes: Iterable<number>): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")
}

export function fromHex(hex: string): Uint8Array {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16))
}
