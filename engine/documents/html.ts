// The text that a reader of a web page would see.
import { Parser, type Handler } from "htmlparser2"
import type { DocumentText } from "./read.ts"

/** Past it, the parser's time grows with the square of the depth. */
const MAX_DEPTH = 10_000

const tags = (names: string): Set<string> => new Set(names.split(" "))
const UNSEEN = tags("script style template noscript svg title nav select iframe annotation del s strike")
const PARAGRAPHS = tags(
  "p div h1 h2 h3 h4 h5 h6 pre blockquote ul ol dl table hr section article aside header footer main figure " +
    "figcaption details summary address form fieldset legend center",
)
const LINES = tags("br li tr dt dd caption")
const CELLS = tags("td th")
/** What may stand between two pieces of text. Where several are asked for, the last of these wins. */
const GAPS = ["", " ", "\n", "\n\n"]

export function readHtml(html: string): DocumentText {
  const pieces: string[] = []
  const headings: DocumentText["headings"] = []
  /** For each open element, what it and its ancestors make of the text within. */
  const open = [{ unseen: false, preformatted: false, inItem: false, isRaised: false, level: 0 }]
  let length = 0
  let gap = ""
  let bullet = ""
  /** Cells that have ended since the last text of their row. An empty one keeps its place, and so do those after it. */
  let endedCells = 0
  let wasRaised = false

  function separate(wanted: string): void {
    if (GAPS.indexOf(wanted) > GAPS.indexOf(gap)) gap = wanted
  }

  function atEdgeOf(tag: string): void {
    const { unseen, inItem } = open.at(-1)!
    if (unseen) return
    // The paragraphs of a cell or a list's item stay with their row or list.
    if (PARAGRAPHS.has(tag)) separate(inItem ? " " : "\n\n")
    else if (LINES.has(tag)) separate(tag === "br" && gap === "\n" ? "\n\n" : "\n")
    else if (CELLS.has(tag) || tag === "button") separate(" ")
  }

  function write(text: string): void {
    const { level, inItem, isRaised } = open.at(-1)!
    // Ten to the sixth must not read as 106.
    const isExponent = isRaised && !wasRaised && !gap && /\d$/.test(pieces.at(-1) ?? "") && /^[-−+]?\d/.test(text)
    const before = (length > 0 ? gap : "") + (isExponent ? "^" : "") + "| ".repeat(inItem ? endedCells : 0) + bullet
    const start = length + before.length
    const goesOn = headings.at(-1)?.end === length && gap !== "\n\n"
    pieces.push(before, text)
    length = start + text.length
    gap = bullet = ""
    endedCells = 0
    wasRaised = isRaised
    if (level && goesOn) headings.at(-1)!.end = length
    else if (level) headings.push({ start, end: length, level })
  }

  const handler: Partial<Handler> = {
    onopentag(tag, attributes) {
      if (open.length > MAX_DEPTH) throw new Error(`It is nested more than ${MAX_DEPTH.toLocaleString("en")} deep.`)
      const outer = open.at(-1)!
      const level = Number(/^h([1-6])$/.exec(tag)?.[1] ?? outer.level)
      // A cell that holds a heading and what stands under it lays out the page, and is no value of a table.
      if (level && !outer.unseen) for (let at = open.length - 1; open[at].inItem; at--) open[at].inItem = false
      atEdgeOf(tag)
      open.push({
        unseen: outer.unseen || UNSEEN.has(tag) || isHidden(attributes),
        preformatted: outer.preformatted || tag === "pre",
        inItem: outer.inItem || tag === "li" || CELLS.has(tag),
        isRaised: outer.isRaised || tag === "sup",
        level,
      })
      if (tag === "li") bullet = "- "
    },
    onclosetag(tag) {
      const wasSeen = open.length > 1 && !open.pop()!.unseen
      if (wasSeen && CELLS.has(tag)) endedCells++
      if (wasSeen && (tag === "tr" || tag === "table")) endedCells = 0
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
  }
  // XHTML closes even a script or a title with a slash.
  new Parser(handler, { recognizeSelfClosing: true }).end(html)
  return { text: pieces.join(""), headings }
}

function isHidden({ hidden, style = "" }: Record<string, string | undefined>): boolean {
  return (hidden !== undefined && hidden !== "until-found") || /display:\s*none/i.test(style)
}
