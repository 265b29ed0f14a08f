// Conversions between symbols, text and token ids.
import type { InputSymbol } from "../matcher/parser/steps.ts"
import { longestToken } from "../matcher/token-trie.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { toHex } from "../text.ts"

export type { InputSymbol }

const encoder = new TextEncoder()
const decoder = new TextDecoder("utf-8", { ignoreBOM: true })

export const bytesOf = (text: string): Uint8Array => encoder.encode(text)

export const isContinuation = (symbol: InputSymbol): boolean => typeof symbol === "number" && (symbol & 0xc0) === 0x80

/** How many bytes the character that starts with `lead` has. */
export function characterLength(lead: InputSymbol): number {
  return typeof lead === "string" || lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
}

/** `end`, or the start of the character that is unfinished there. */
export function characterBoundary(symbols: ArrayLike<InputSymbol>, end: number): number {
  let start = end - 1
  while (start > 0 && end - start < 3 && isContinuation(symbols[start])) start--
  return start >= 0 && start + characterLength(symbols[start]) > end ? start : end
}

/** The text of whole characters and control tokens. */
export function textOf(symbols: readonly InputSymbol[]): string {
  if (symbols.every((symbol) => typeof symbol === "number")) return decoder.decode(Uint8Array.from(symbols))
  return decoder.decode(
    Uint8Array.from(symbols.flatMap((symbol) => (typeof symbol === "string" ? [...bytesOf(symbol)] : symbol))),
  )
}

/** For each place in the symbols, the length in UTF-16 units of the text before it. */
export function textOffsets(symbols: readonly InputSymbol[]): number[] {
  const offsets = [0]
  for (const symbol of symbols) {
    const units = typeof symbol === "string" ? symbol.length : isContinuation(symbol) ? 0 : symbol < 0xf0 ? 1 : 2
    offsets.push(offsets[offsets.length - 1] + units)
  }
  return offsets
}

/** Bytes as text for display. Where that cannot be exact, stray bytes show as `\xF0` and `bytes` has them all. */
export function displayBytes(bytes: Uint8Array): { text: string; bytes?: string } {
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

/**
 * The model's own tokens for given and forced symbols. A sampled token or a choice may split a character, so the
 * symbols can start or end inside one. If no token has the last bytes, the ids stop short and sampling goes on.
 */
export function tokenize(symbols: readonly InputSymbol[], tokenizer: Tokenizer): number[] {
  const runs: number[][] = []
  for (let from = 0; from < symbols.length;) {
    let to = from
    while (typeof symbols[to] === "number") to++
    runs.push(
      to > from
        ? tokenizeBytes(symbols.slice(from, to) as number[], tokenizer)
        : [tokenizer.controlId(symbols[to++] as string)!],
    )
    from = to
  }
  return runs.flat()
}

function tokenizeBytes(bytes: number[], tokenizer: Tokenizer): number[] {
  let from = 0
  while (from < bytes.length && isContinuation(bytes[from])) from++
  const to = Math.max(from, characterBoundary(bytes, bytes.length))
  const head = tokenizeGreedily(bytes.slice(0, from), tokenizer)
  if (!head.complete) return head.ids
  const whole = to > from ? tokenizer.encode(textOf(bytes.slice(from, to))) : []
  return [...head.ids, ...whole, ...tokenizeGreedily(bytes.slice(to), tokenizer).ids]
}

function tokenizeGreedily(bytes: number[], tokenizer: Tokenizer): { ids: number[]; complete: boolean } {
  const ids: number[] = []
  for (let at = 0; at < bytes.length;) {
    const id = longestToken(tokenizer, bytes, at)
    if (id < 0) return { ids, complete: false }
    ids.push(id)
    at += tokenizer.bytes(id).length
  }
  return { ids, complete: true }
}

export function symbolsOf(id: number, tokenizer: Tokenizer): InputSymbol[] {
  const control = tokenizer.controlName(id)
  return control === undefined ? Array.from(tokenizer.bytes(id)) : [control]
}

/** How many items two lists start with alike. */
export function sharedLength<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): number {
  let length = 0
  while (length < a.length && length < b.length && a[length] === b[length]) length++
  return length
}
