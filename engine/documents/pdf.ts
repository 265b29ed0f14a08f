// The lines of a PDF's pages, by PDF.js.
import { getDocumentProxy, getResolvedPDFJS } from "unpdf"
import { EspalierError, throwIfAborted } from "../errors.ts"
import { pacer } from "./pacer.ts"
import type { DocumentText } from "./read.ts"
import { reflow, type PrintedLine } from "./reflow.ts"

const MAX_PDF_PAGES = 5000
const LISTED_PAGES = 10
/** Nothing is drawn, so no image is decoded and no font is installed. */
const TEXT_ONLY = { verbosity: 0, maxImageSize: 0, disableFontFace: true }
const UNEMBEDDED_FONT =
  "has Chinese, Japanese or Korean text in an encoding that cannot be read. Print it to a new PDF."

type PdfPage = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>

// PDF.js needs this method for fonts, and Node 20 lacks it.
;(ArrayBuffer.prototype as { transferToFixedLength?: unknown }).transferToFixedLength ??= transferToFixedLength

function transferToFixedLength(this: ArrayBuffer, length = this.byteLength): ArrayBuffer {
  const moved = new Uint8Array(length)
  moved.set(new Uint8Array(structuredClone(this, { transfer: [this] })).subarray(0, length))
  return moved.buffer
}

export async function readPdf(name: string, bytes: Uint8Array, signal?: AbortSignal): Promise<DocumentText> {
  let omission: string | undefined
  /** PDF.js asks it for what a file refers to and does not hold. We ship none of that. */
  class BinaryDataFactory {
    fetch({ kind }: { kind: string }): never {
      if (kind === "cMapUrl") omission = `${name} ${UNEMBEDDED_FONT}`
      throw new Error("There is no such data.")
    }
  }
  const pdf = await getDocumentProxy(bytes, { ...TEXT_ONLY, BinaryDataFactory }).catch((cause: Error) => {
    const isLocked = cause.name === "PasswordException"
    const why = isLocked ? "is locked with a password. Save a copy without one." : "is damaged, or is not a PDF."
    throw new EspalierError("invalid-argument", `${name} ${why}`, { cause })
  })
  const pause = pacer(signal)
  const pages: PrintedLine[][] = []
  try {
    if (pdf.numPages > MAX_PDF_PAGES) {
      throw new EspalierError("limit", `${name} has more than ${MAX_PDF_PAGES.toLocaleString("en")} pages.`)
    }
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number)
      pages.push(withSoftHyphens(await linesOf(page), await glyphsOf(page)))
      page.cleanup()
      await pause()
    }
  } finally {
    await pdf.destroy()
  }
  throwIfAborted(signal)

  const blank = pages.flatMap((lines, index) => (lines.length === 0 ? index + 1 : []))
  if (blank.length === pages.length) {
    const advice = "It is probably a scan, which needs text recognition (OCR) first."
    throw new EspalierError("invalid-argument", omission ?? `${name} has no text. ${advice}`)
  }
  if (blank.length > 0) {
    const listed = blank.slice(0, LISTED_PAGES).join(", ") + (blank.length > LISTED_PAGES ? " and more" : "")
    omission ??= `${name} has no text on page${blank.length > 1 ? "s" : ""} ${listed}: blank, or scanned.`
  }
  return { ...reflow(pages), omission }
}

/** In the order in which they were written, which is the reading order in nearly every PDF. */
async function linesOf(page: PdfPage): Promise<PrintedLine[]> {
  const items = (await page.getTextContent()).items.filter((item) => "str" in item)
  const viewport = page.getViewport({ scale: 1, rotation: uprightRotation(items) })
  const lines: PrintedLine[] = []
  let longest = 0
  for (const item of items) {
    if (item.str === "") continue
    const [, , skew, height, x, y] = item.transform as number[]
    const [left, top] = viewport.convertToViewportPoint(x, y) as number[]
    const size = Math.round(2 * Math.hypot(skew, height)) / 2
    const line = lines.at(-1)
    const piece = { left, right: left + item.width, top, size }
    // A superscript stays within this distance of its line.
    if (line && Math.abs(top - line.top) < 0.6 * Math.max(size, line.size)) {
      line.text += left - line.right > 0.2 * size ? ` ${item.str}` : item.str
      line.right = piece.right
      if (item.str.length > longest) Object.assign(line, { top, size })
      longest = Math.max(longest, item.str.length)
    } else if (item.str.trim()) {
      lines.push({ ...piece, text: item.str, depth: top / viewport.height })
      longest = item.str.length
    }
  }
  return lines.map((line) => ({ ...line, text: line.text.replace(/\s+/g, " ").trim() }))
}

/** In degrees: the turn of the page that makes most of its text run from left to right. */
function uprightRotation(items: { str: string; transform: number[] }[]): number {
  const characters = [0, 0, 0, 0]
  for (const {
    str,
    transform: [across, up],
  } of items) {
    characters[Math.round(Math.atan2(up, across) / (Math.PI / 2)) & 3] += str.length
  }
  return 90 * characters.indexOf(Math.max(...characters))
}

/** The characters of all that takes room on the page, in the order in which it is drawn. */
async function glyphsOf(page: PdfPage): Promise<string> {
  const { OPS, AnnotationMode } = await getResolvedPDFJS()
  const { fnArray, argsArray } = await page.getOperatorList({ annotationMode: AnnotationMode.DISABLE })
  return (argsArray as [({ unicode: string; width: number } | number)[]][])
    .flatMap((args, index) => (fnArray[index] === OPS.showText ? args[0] : []))
    .map((glyph) => (typeof glyph === "number" || (glyph.unicode === "\u00ad" && !glyph.width) ? "" : glyph.unicode))
    .join("")
}

/** Some programs print their hyphens as soft hyphens, which PDF.js leaves out of the text. This puts them back. */
function withSoftHyphens(lines: PrintedLine[], glyphs: string): PrintedLine[] {
  const lengthOf = (text: string): number => text.normalize("NFKD").replace(/[\s\p{Cf}]/gu, "").length
  let drawn = 0
  const ends = glyphs.split("\u00ad").map((stretch) => (drawn += lengthOf(stretch)))
  const places = new Set(ends.slice(0, -1))
  if (places.size === 0 || drawn !== lengthOf(lines.map(({ text }) => text).join(""))) return lines
  let read = 0
  const restore = (all: string, character: string): string =>
    places.has((read += lengthOf(character))) ? `${character}-` : all
  return lines.map((line) => ({ ...line, text: line.text.replace(/(\S) ?/gu, restore) }))
}
