// Small conversions of text, which the page uses too.

export function formatCount(count: number, noun?: string, plural = `${noun}s`): string {
  const digits = count.toLocaleString("en")
  return noun ? `${digits} ${count === 1 ? noun : plural}` : digits
}

/** Never cuts a surrogate pair in two. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text
}

/** A pattern that matches `text` and nothing else, with or without the flag `u`. */
export function escapeRegex(text: string): string {
  return text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&")
}

export function toHex(bytes: Iterable<number>): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")
}

export function fromHex(hex: string): Uint8Array {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16))
}
