// Where sentences and words begin and end. `Intl.Segmenter` will not do: it ends a sentence at every line break and
// after "Dr.", and browsers differ in it, while a quote that one of them made is located by another.

/** In UTF-16 units, `end` excluded. */
export interface TextRange {
  start: number
  end: number
}

const ABBREVIATION = String.raw`(?:^|[^\p{L}\p{N}])(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Fig|vs|cf|e\.g|i\.e|(?:Nos?|Art|Sec|Vol|Ch|pp?|approx)(?=\.\s+\d))|^ *\d{1,3}`
const CLOSERS = String.raw`(?:["'*_\p{Pe}\p{Pf}]|\[\d{1,3}\]){0,8}`
const MARKER = String.raw`(?:#{1,6}|[-*+•>]|\d{1,3}[.)]) `
/** Each match ends where a sentence does. */
const SENTENCE_END = new RegExp(
  [
    String.raw`(?:\.(?<!(?:${ABBREVIATION})\.)|[!?…])${CLOSERS}(?=\s+[^\s\p{Ll}])`,
    String.raw`[。！？؟।](?![。！？])${CLOSERS}`,
    // A line break does so only at a heading, a list's item, a table's row or the end of a paragraph.
    String.raw`\n(?=[ \t\r]*\n|[ \t]*(?!>)${MARKER}|[^\n]* \| )`,
    String.raw`^#{1,6} .*`,
  ].join("|"),
  "gmu",
)
const OPENING_MARKER = new RegExp(`^${MARKER}\\s*`)

/** A word, a character of a script without spaces, or any other character, with the marks that belong to it. */
const WORD =
  /(?:(?![\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}])[\p{L}\p{N}_]\p{M}*)+|\S(?:\u200d\p{ExtPict}|[\p{M}\p{EMod}])*/gu

/** Together they hold all of the text but the white space between them. */
export function sentencesOf(text: string): TextRange[] {
  const ends = [...Array.from(text.matchAll(SENTENCE_END), (match) => match.index + match[0].length), text.length]
  return ends.flatMap((end, index) => trimmed(text, { start: ends[index - 1] ?? 0, end }) ?? [])
}

/** The sentences without a list's markers, and without Markdown's headings if there is anything else. */
export function quotableSentencesOf(text: string): TextRange[] {
  const all = sentencesOf(text)
  const markerOf = ({ start, end }: TextRange): string => OPENING_MARKER.exec(text.slice(start, end))?.[0] ?? ""
  const body = all.filter((range) => !markerOf(range).startsWith("#"))
  return (body.length > 0 ? body : all).map((range) => ({ ...range, start: range.start + markerOf(range).length }))
}

export function wordsOf(text: string): TextRange[] {
  return Array.from(text.matchAll(WORD), ({ index, 0: word }) => ({ start: index, end: index + word.length }))
}

/** The range without the white space at its ends. Undefined if that is all of it. */
export function trimmed(text: string, { start, end }: TextRange): TextRange | undefined {
  const rest = text.slice(start, end).trimStart()
  return rest ? { start: end - rest.length, end: end - rest.length + rest.trimEnd().length } : undefined
}
