// The detector weighs 700 kB, so the page loads this file only when it has a file to read.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js"
import { chardet } from "jschardet"
import { EspalierError } from "../errors.ts"

/** What editors and spreadsheets save, by the detector's names and the decoder's. */
const ENCODINGS: Record<string, string> = {
  ascii: "utf-8",
  "utf-8": "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  cp1252: "windows-1252",
}

/** A file's text: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. */
export function decodeText(bytes: Uint8Array, name = "This"): string {
  const options = { includeEncodings: Object.keys(ENCODINGS), compatNames: false, maxBytes: bytes.length + 1 }
  const encoding = getBOMEncoding(bytes) ?? ENCODINGS[chardet.detect(bytes, options).encoding ?? "utf-8"]
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    if (!text.slice(0, 1000).includes("\0")) return text
  } catch {
    // It is refused below.
  }
  throw new EspalierError("invalid-argument", `${name} is not a text file, or it is damaged. Save it as UTF-8.`)
}

export async function readText(content: Blob, name?: string): Promise<string> {
  return decodeText(new Uint8Array(await content.arrayBuffer()), name)
}
