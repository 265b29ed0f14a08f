import type { Token } from "../../../engine/index.ts"

/** A token as it stands in the raw prompt. */
export function spellingOf({ raw, text }: Pick<Token, "raw" | "text">): string {
  return raw ?? text
}

const GLYPHS: Record<string, string> = { " ": "␣", "\n": "↵", "\t": "⇥", "\r": "\\r" }

/** Text on one line, with white space at its ends and all invisible characters spelled out: `" a b\n"` is `␣a b↵`. */
export function visible(text: string): string {
  return text.replace(/^ +| +$|[^\S ]|[\p{Cc}\p{Cf}]/gu, (found) =>
    found.replace(/./gsu, (character) => GLYPHS[character] ?? `\\u{${character.codePointAt(0)!.toString(16)}}`),
  )
}

export function bytesOf(token: Pick<Token, "raw" | "text" | "bytes">): Uint8Array {
  if (!token.bytes) return new TextEncoder().encode(spellingOf(token))
  return Uint8Array.from(token.bytes.match(/[\da-f]{2}/gi) ?? [], (pair) => parseInt(pair, 16))
}

/** The prompt as one string, with control tokens by name and split characters put together. */
export function rawPromptOf(tokens: Token[]): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
  return tokens.map((token) => decoder.decode(bytesOf(token), { stream: true })).join("") + decoder.decode()
}
