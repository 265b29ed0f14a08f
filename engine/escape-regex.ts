/** A pattern that matches `text` and nothing else, with or without the flag `u`. */
export function escapeRegex(text: string): string {
  return text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&")
}
