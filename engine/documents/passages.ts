// Cuts a document into the passages that a search finds: at headings, pages and paragraphs, and then at sentences.
import { sentencesOf, trimmed, type TextRange } from "../grammar/sentences.ts"
import type { DocumentText } from "./read.ts"

/** About as much English as the embedding model reads. */
export const MAX_PASSAGE_LENGTH = 1200
/** A paragraph shorter than this says little alone, and joins the next. */
const MIN_PASSAGE_LENGTH = 100
const MAX_HEADING_LENGTH = 200

export interface PassageRange extends TextRange {
  page?: number
  /** The headings that it stands under, the highest first, but for any that it holds itself. */
  headings: string[]
}

export function* passagesOf(document: DocumentText): Generator<PassageRange> {
  const { text, headings, pages } = document
  let trail: DocumentText["headings"] = []
  let [nextHeading, page] = [0, 0]
  for (const section of sectionsOf(document)) {
    for (const range of joinShort(paragraphsOf(text, section), section.body).flatMap((each) => splitLong(text, each))) {
      for (; headings[nextHeading]?.start <= range.start; nextHeading++) {
        trail = [...trail.filter(({ level }) => level < headings[nextHeading].level), headings[nextHeading]]
      }
      while (pages && pages[page] <= range.start) page++
      const titles = trail
        .filter(({ end }) => end <= range.start)
        .map(({ start, end }) => text.slice(start, Math.min(end, start + MAX_HEADING_LENGTH)).replace(/^#+ */, ""))
      yield { ...range, ...(pages && { page }), headings: titles }
    }
  }
}

/** No passage crosses from one to the next. Its text after the headings that open it starts at `body`. */
type DocumentSection = TextRange & { body: number }

function sectionsOf({ text, headings, pages = [] }: DocumentText): DocumentSection[] {
  const pageBreaks = pages.map((start) => sentenceStartFrom(text, start)).map((start) => ({ start, end: start }))
  const sections: DocumentSection[] = [{ start: 0, body: 0, end: text.length }]
  for (const { start, end } of [...pageBreaks, ...headings].sort((a, b) => a.start - b.start)) {
    const last = sections.at(-1)!
    // A heading that stands right over another stays with it.
    if (start === end ? start > last.start : trimmed(text, { start: last.body, end: start })) {
      last.end = start
      sections.push({ start, body: end, end: text.length })
    } else last.body = Math.max(last.body, end)
  }
  return sections
}

/** A sentence that runs on over a page's end stays whole, with the page on which it begins. */
function sentenceStartFrom(text: string, offset: number): number {
  const from = Math.max(0, offset - 20)
  const next = sentencesOf(text.slice(from, offset + MAX_PASSAGE_LENGTH)).find(({ start }) => from + start >= offset)
  return next ? from + next.start : offset
}

function paragraphsOf(text: string, { start, end }: TextRange): TextRange[] {
  const breaks = text.slice(start, end).matchAll(/\n[^\S\n]*\n|\r\r|\f/g)
  const ends = [...Array.from(breaks, ({ index }) => start + index), end]
  return ends.flatMap((each, index) => trimmed(text, { start: ends[index - 1] ?? start, end: each }) ?? [])
}

function joinShort(paragraphs: TextRange[], body: number): TextRange[] {
  const joined: TextRange[] = []
  for (const paragraph of paragraphs) {
    const last = joined.at(-1)
    if (last && last.end - Math.max(last.start, body) < MIN_PASSAGE_LENGTH) last.end = paragraph.end
    else joined.push({ ...paragraph })
  }
  return joined
}

/** Into parts of about equal length, so that none is a scrap. */
function splitLong(text: string, { start, end }: TextRange): TextRange[] {
  const parts: TextRange[] = []
  while (end - start > MAX_PASSAGE_LENGTH) {
    const ideal = (end - start) / Math.ceil((end - start) / MAX_PASSAGE_LENGTH)
    const cut = start + bestCut(text.slice(start, start + MAX_PASSAGE_LENGTH + 1), ideal)
    parts.push(trimmed(text, { start, end: cut })!)
    for (start = cut; /\s/.test(text[start]);) start++
  }
  return [...parts, { start, end }]
}

/** The start of a sentence nearest to `ideal`, or else of a line, a word or a character. */
function bestCut(text: string, ideal: number): number {
  const startsOf = (pattern: RegExp): number[] => Array.from(text.matchAll(pattern), ({ index }) => index)
  const kinds = [
    () => sentencesOf(text).map(({ start }) => start),
    ...[/\n/g, /\s/g, /[^\p{M}\udc00-\udfff]/gu].map((pattern) => () => startsOf(pattern)),
  ]
  for (const kind of kinds) {
    const cuts = kind().filter((cut) => cut >= MIN_PASSAGE_LENGTH)
    if (cuts.length > 0)
      return cuts.reduce((best, cut) => (Math.abs(cut - ideal) < Math.abs(best - ideal) ? cut : best))
  }
  return MAX_PASSAGE_LENGTH
}
