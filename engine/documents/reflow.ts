// A PDF has lines at places, and no paragraphs. This finds them again, so that a quote can run on past a line's end.
import type { DocumentText } from "./read.ts"

/** In points, from the page's top left corner. */
export interface PrintedLine {
  text: string
  left: number
  right: number
  /** Of its baseline. */
  top: number
  /** `top` as a share of the page's height. */
  depth: number
  /** Of its font. */
  size: number
}

/** What the document's body text is like. */
interface Typography {
  size: number
  /** From one baseline to the next, in font sizes. */
  leading: number
  width: number
  /** In lower case, those with a hyphen too. A word that a line's end divides is not among them. */
  words: Set<string>
}

/** Headers and footers lie within this share of the page's height from its edge. */
const MARGIN = 0.12
const MAX_MARGIN_LINES = 3
const PAGE_NUMBER = /^[-–—~|·•([ ]*(page )?\d{1,4}( ?(of|\/) ?\d{1,4})?[-–—~|·•.)\] ]*$/i
const HEADING_SCALE = 1.14
const SENTENCE_END = /[\p{Sentence_Terminal}:]["'\p{Pe}\p{Pf}]*$/u
const BULLET = /^[•●◦▪‣\uf0b7\uf0a7] ?/
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\u3000-\u303f\uff00-\uffef]/u
const HYPHENATED_PREFIX = /^(well|self|non|half|cross|ill|high|low|long|short|full)$/

export function reflow(printed: PrintedLine[][]): DocumentText {
  const pages = withoutRunningText(printed)
  const style = typographyOf(pages.flat())
  const headingSizes = [...new Set(pages.flat().map(({ size }) => size))]
    .filter((size) => size > HEADING_SCALE * style.size)
    .sort((a, b) => b - a)

  const pieces: string[] = []
  const result: Required<Omit<DocumentText, "text" | "omission">> = { headings: [], pages: [] }
  let length = 0
  let before: PrintedLine | undefined
  for (const [page, lines] of pages.entries()) {
    for (const line of lines) {
      let gap = before ? gapBetween(before, line, line === lines[0], style) : ""
      if (gap === " " && /[\p{L}\p{N}][-\u2010]$/u.test(before!.text)) {
        gap = ""
        if (!keepsHyphen(before!.text, line.text, style.words)) {
          pieces.push(pieces.pop()!.slice(0, -1))
          length--
        }
      }
      const text = line.text.replace(BULLET, "- ")
      const start = length + gap.length
      pieces.push(gap, text)
      length = start + text.length
      while (result.pages.length <= page) result.pages.push(start)

      const level = headingSizes.indexOf(line.size) + 1
      const heading = result.headings.at(-1)
      if (level && heading && before?.size === line.size && gap !== "\n\n") heading.end = length
      else if (level) result.headings.push({ start, end: length, level })
      before = line
    }
  }
  return { text: pieces.join(""), ...result }
}

/** What stands between two lines in running text. */
function gapBetween(before: PrintedLine, line: PrintedLine, opensPage: boolean, style: Typography): string {
  const { size } = line
  const drop = line.top - before.top
  const hasEnded = SENTENCE_END.test(before.text)
  const isUnspaced = UNSPACED.test(before.text.at(-1)!) && UNSPACED.test(line.text[0])
  const isShort = before.right - before.left < 0.7 * style.width
  const space = isUnspaced || /\S[—–]$/.test(before.text) ? "" : " "
  const goesOn = !hasEnded && /^\p{Ll}/u.test(line.text)

  if (Math.max(size, before.size) > HEADING_SCALE * Math.min(size, before.size)) return "\n\n"
  if (opensPage || drop < 0) return goesOn || !(hasEnded || isShort) ? space : "\n\n"
  if (drop > 1.2 * style.leading * size) return goesOn && drop < 2.5 * size ? space : "\n\n"
  if (BULLET.test(line.text)) return "\n"
  if (hasEnded && (isShort || line.left - before.left > size)) return "\n\n"
  return isShort && !goesOn && !isUnspaced && !/[-,]$/.test(before.text) ? "\n" : space
}

/** Whether the hyphen that ends a line belongs to its word. The rest of the document is the dictionary. */
function keepsHyphen(line: string, next: string, words: Set<string>): boolean {
  const head = line.slice(line.lastIndexOf(" ") + 1, -1).replace(/^\P{L}+(?=\p{L})/u, "")
  const tail = /^[\p{L}\p{N}-]*/u.exec(next)![0]
  const [first, second] = [head.toLowerCase(), tail.toLowerCase()]
  if (words.has(`${first}-${second}`)) return true
  if (words.has(first + second)) return false
  if (!/^\p{L}?\p{Ll}+$/u.test(head) || !/^\p{Ll}+$/u.test(tail)) return true
  return HYPHENATED_PREFIX.test(first) || [first, second].every((half) => half.length > 3 && words.has(half))
}

function typographyOf(lines: PrintedLine[]): Typography {
  const characters = new Map<number, number>()
  for (const { size, text } of lines) characters.set(size, (characters.get(size) ?? 0) + text.length)
  const [[size] = [0]] = [...characters].sort((a, b) => b[1] - a[1])
  const body = lines.filter((line) => line.size === size)
  const drops = body.map(({ top }, index) => (top - body[index - 1]?.top) / size).filter((drop) => drop > 0.8)
  const widths = body.map(({ left, right }) => right - left)
  const all = lines.map(({ text }) => text.toLowerCase()).join("\n")
  const words = all.match(/[\p{L}\p{N}]+(?:[-\u2010]\n?[\p{L}\p{N}]+)*/gu) ?? []
  // Double spacing is the widest in use, so anything wider lies between paragraphs.
  const leading = Math.min(2.4, quantile(drops, 0.25) ?? 1.2)
  return { size, leading, width: quantile(widths, 0.8) ?? 0, words: new Set(words) }
}

/** Leaves out page numbers, and the headers and footers that half of the pages share. */
function withoutRunningText(pages: PrintedLine[][]): PrintedLine[][] {
  const margins = pages.map((lines, index) => {
    const byPlace = lines.toSorted((a, b) => a.top - b.top)
    return [byPlace, byPlace.toReversed()]
      .map(marginBlockOf)
      .flatMap((block) => block.map((line) => ({ line, isAlone: block.length === 1, keys: keysOf(line.text, index) })))
  })
  const counts = new Map<string, number>()
  for (const keys of margins.map((lines) => new Set(lines.flatMap((each) => each.keys))))
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1)
  const isRepeated = (key: string): boolean => counts.get(key)! >= Math.max(2, 0.4 * pages.length) && !key.endsWith(".")
  const running = new Set(
    margins
      .flat()
      .flatMap(({ line, isAlone, keys }) =>
        (isAlone && PAGE_NUMBER.test(line.text)) || keys.some(isRepeated) ? line : [],
      ),
  )
  return pages.map((lines) => lines.filter((line) => !running.has(line)))
}

/** The first few of these lines, if they lie in the page's margin and stand apart from the rest. */
function marginBlockOf(fromEdge: PrintedLine[]): PrintedLine[] {
  const block = fromEdge.slice(0, MAX_MARGIN_LINES)
  const count = block.findIndex(({ top, size }, at) => Math.abs(fromEdge[at + 1]?.top - top) > 1.6 * size) + 1
  return count > 0 && Math.abs(block[count - 1].depth - 0.5) > 0.5 - MARGIN ? block.slice(0, count) : []
}

/** What a running line has in common from page to page: its text, or that with a number that keeps step with the pages. */
function keysOf(text: string, page: number): string[] {
  const numbers = Array.from(text.matchAll(/\b\d{1,4}\b/g))
  return [
    text,
    ...numbers.map(
      ({ 0: digits, index }) => `${text.slice(0, index)}\0${Number(digits) - page}${text.slice(index + digits.length)}`,
    ),
  ]
}

function quantile(values: number[], share: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(share * values.length)]
}
