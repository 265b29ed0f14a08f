// The text that a reader of a web page would see.
import { Parser } from "htmlparser2"
import type { DocumentText } from "./read.ts"

/** Past it, the parser's time grows with the square of the depth. */
const MAX_DEPTH = 10_000

const tags = (names: string): Set<string> => new Set(names.split(" "))
const UNSEEN = tags("script style template noscript svg title nav select button iframe")
const PARAGRAPHS = tags(
  "p div h1 h2 h3 h4 h5 h6 pre blockquote ul ol dl table hr section article aside header footer main figure " +
    "figcaption details summary address form fieldset",
)
const LINES = tags("br li tr dt dd caption")
const CELLS = tags("td th")
/** What may stand between two pieces of text. Where several are asked for, the last of these wins. */
const GAPS = ["", " ", " | ", "\n", "\n\n"]

export function readHtml(html: string): DocumentText {
  const pieces: string[] = []
  const headings: DocumentText["headings"] = []
  /** For each open element, what it and its ancestors make of the text within. */
  const open = [{ unseen: false, preformatted: false, inItem: false, level: 0 }]
  let length = 0
  let gap = ""
  let bullet = ""

  function separate(wanted: string): void {
    if (GAPS.indexOf(wanted) > GAPS.indexOf(gap)) gap = wanted
  }

  function atEdgeOf(tag: string): void {
    const { unseen, inItem } = open.at(-1)!
    if (unseen) return
    // The paragraphs of a cell or a list's item stay with their row or list.
    if (PARAGRAPHS.has(tag)) separate(inItem ? " " : "\n\n")
    else if (LINES.has(tag)) separate(tag === "br" && gap === "\n" ? "\n\n" : "\n")
    else if (CELLS.has(tag)) separate(" | ")
  }

  function write(text: string): void {
    const { level } = open.at(-1)!
    const before = (length > 0 ? gap : "") + bullet
    const start = length + before.length
    const goesOn = headings.at(-1)?.end === length && gap !== "\n\n"
    pieces.push(before, text)
    length = start + text.length
    gap = bullet = ""
    if (level && goesOn) headings.at(-1)!.end = length
    else if (level) headings.push({ start, end: length, level })
  }

  new Parser({
    onopentag(tag, attributes) {
      if (open.length > MAX_DEPTH) throw new Error(`It is nested more than ${MAX_DEPTH.toLocaleString("en")} deep.`)
      const outer = open.at(-1)!
      const level = Number(/^h([1-6])$/.exec(tag)?.[1] ?? outer.level)
      atEdgeOf(tag)
      open.push({
        unseen: outer.unseen || UNSEEN.has(tag) || isHidden(attributes),
        preformatted: outer.preformatted || tag === "pre",
        inItem: outer.inItem || tag === "li" || CELLS.has(tag),
        level,
      })
      if (tag === "li") bullet = "- "
    },
    onclosetag(tag) {
      if (open.length > 1) open.pop()
      if (tag === "li") bullet = ""
      if (tag !== "br") atEdgeOf(tag)
    },
    ontext(raw) {
      const { unseen, preformatted } = open.at(-1)!
      if (unseen) return
      if (preformatted) return write(raw)
      const text = raw.replaceAll("\u00ad", "").replace(/\s+/g, " ")
      if (text.startsWith(" ")) separate(" ")
      if (text.trim()) write(text.trim())
      if (text.endsWith(" ")) separate(" ")
    },
  }).end(html)
  return { text: pieces.join(""), headings }
}

function isHidden({ hidden, style = "" }: Record<string, string | undefined>): boolean {
  return hidden !== undefined || /display:\s*none/i.test(style)
}
