// The detector weighs 700 kB, so the page has this file only in a worker.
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

/** A whole UTF-8 character beyond ASCII. In a file that is not UTF-8 throughout, it means damage. */
const UTF_8_CHARACTER = /[^\0-\x7F\uFFFD]/

/** A file's text: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. */
export function decodeText(bytes: Uint8Array, name = "This"): string {
  const options = { includeEncodings: Object.keys(ENCODINGS), compatNames: false, maxBytes: bytes.length + 1 }
  // The detector has no answer for UTF-16 that is very short or has hardly any ASCII.
  const otherwise = ["utf-16-be", "utf-16-le"][bytes.subarray(0, 2).indexOf(0)] ?? "utf-8"
  const encoding = getBOMEncoding(bytes) ?? ENCODINGS[chardet.detect(bytes, options).encoding ?? otherwise]
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    const isGarbled = encoding === "windows-1252" && UTF_8_CHARACTER.test(new TextDecoder().decode(bytes))
    if (!isGarbled && !text.slice(0, 1000).includes("\0")) return text
  } catch {
    // It is refused below.
  }
  const format = /\.(xlsx?|ods|numbers|parquet)$/i.test(name) ? "CSV" : "UTF-8"
  throw new EspalierError("invalid-argument", `${name} is not a text file, or it is damaged. Save it as ${format}.`)
}

export async function readText(content: Blob, name?: string): Promise<string> {
  return decodeText(new Uint8Array(await content.arrayBuffer()), name)
}

export async function toUtf8(content: Blob, name?: string): Promise<Blob> {
  return new Blob([await readText(content, name)])
}
