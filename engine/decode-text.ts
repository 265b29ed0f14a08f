import { EspalierError } from "./errors.ts"

/** A file's text, as editors save it: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const text = decode(bytes)
  if (text === undefined || text.slice(0, 1000).includes("\0")) {
    throw new EspalierError("invalid-argument", "This is not a text file, or it is damaged. Save it as UTF-8.")
  }
  return text
}

function decode(bytes: Uint8Array): string | undefined {
  const [first, second] = bytes
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return decodeAs("utf-16le", bytes)
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return decodeAs("utf-16be", bytes)
  const text = decodeAs("utf-8", bytes)
  if (text !== undefined) return text
  // One whole UTF-8 character beyond ASCII means damaged UTF-8, which a second guess would garble.
  if (/[^\0-\x7F\uFFFD]/.test(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes))) return undefined
  return decodeAs("windows-1252", bytes)
}

function decodeAs(encoding: string, bytes: Uint8Array): string | undefined {
  try {
    // Streaming keeps Node from a shortcut that reads Windows-1252 as Latin-1.
    const decoder = new TextDecoder(encoding, { fatal: true })
    return decoder.decode(bytes, { stream: true }) + decoder.decode()
  } catch {
    return undefined
  }
}
