// The notebook file: TypeScript text with a header comment, and cells opened by `// %%`.
import { EspalierError } from "../errors.ts"
import { LiteralTracker } from "./literal-tracker.ts"
import { type Cell, createCell, type Notebook } from "./notebook.ts"

const FORMAT_VERSION = 1
export const MAX_NOTEBOOK_LENGTH = 4_000_000
export const MAX_CELLS = 2000

const HEADER = /^\/\/ *espalier notebook v(\d+)\s*$/i
const HEADER_FIELD = /^\/\/ *(title|model):(.*)$/s
const SEPARATOR = /^\/\/ ?%%(?:\s+(?:\[([^\]]*)\])?(.*))?$/s

/** Refuses a file that cannot be a notebook, before it is read. */
export function checkNotebookSize(bytes: number): void {
  if (bytes > 4 * MAX_NOTEBOOK_LENGTH) throw tooLong()
}

/** Reads a `.ts` notebook, or a `.handlebars` file as a notebook of one cell. */
export function readNotebookFile(fileName: string, text: string): Notebook {
  if (!text.trim()) throw new EspalierError("invalid-argument", "The file is empty.")
  const notebook = /\.(handlebars|hbs)$/i.test(fileName)
    ? { title: "", cells: [createCell("handlebars", withoutBlankEnds(toLines(text)).join("\n"), "lm")] }
    : parseNotebook(text)
  return { ...notebook, title: notebook.title || oneLine(fileName.replace(/^.*[\\/]|\.\w+$/g, "")) }
}

/** The inverse of `formatNotebook`, but for the cells' ids, which are new. */
export function parseNotebook(text: string): Notebook {
  const lines = toLines(text)
  const { end, ...header } = parseHeader(lines)
  const cells: Cell[] = []
  let literalsClose = true

  for (let from = end; from < lines.length;) {
    const opener = parseSeparator(lines[from], from + 1)
    if (opener) from++
    let to = opener && opener.tag !== "code" ? nextSeparator(lines, from) : undefined
    to ??= literalsClose ? endOfCode(lines, from) : undefined
    if (to === undefined) {
      // A literal that never closes is a slip of the hand. It must not swallow the cells after it.
      literalsClose = false
      to = nextSeparator(lines, from)
    }
    const body = lines.slice(from, to)
    if (opener || body.some((line) => line.trim())) cells.push(parseCell(opener ?? { tag: "code", rest: "" }, body))
    if (cells.length > MAX_CELLS) throw new EspalierError("limit", `A notebook may have ${MAX_CELLS} cells at most.`)
    from = to
  }
  return { ...header, cells: cells.length > 0 ? cells : [createCell()] }
}

export function formatNotebook({ title, model, cells }: Notebook): string {
  const header = [`// espalier notebook v${FORMAT_VERSION}`]
  if (oneLine(title)) header.push(`// title: ${oneLine(title)}`)
  if (model) header.push(`// model: ${oneLine(model)}`)
  return [header, ...cells.map(formatCell)].map((lines) => `${lines.join("\n")}\n`).join("\n")
}

interface Opener {
  /** `escaped` is code that could not be written as it is: it leaves a literal open, or has a separator of its own. */
  tag: "code" | "escaped" | "markdown" | "handlebars"
  rest: string
}

function toLines(text: string): string[] {
  if (text.length > MAX_NOTEBOOK_LENGTH) throw tooLong()
  return text.replace(/^\uFEFF/, "").split(/\r\n?|\n/)
}

function parseHeader(lines: string[]): { title: string; model?: string; end: number } {
  const first = lines.findIndex((line) => line.trim())
  const version = HEADER.exec(lines[first] ?? "")?.[1]
  if (version === undefined) return { title: "", end: 0 }
  if (Number(version) > FORMAT_VERSION) {
    throw new EspalierError("unsupported", `This notebook is from a newer version of Espalier (format ${version}).`)
  }
  const header: { title: string; model?: string; end: number } = { title: "", end: first + 1 }
  for (; header.end < lines.length; header.end++) {
    const field = HEADER_FIELD.exec(lines[header.end])
    if (field) header[field[1] as "title" | "model"] = oneLine(field[2])
    else if (lines[header.end].trim()) break
  }
  return header
}

function parseSeparator(line: string, lineNumber: number): Opener | undefined {
  const match = SEPARATOR.exec(line)
  if (!match) return undefined
  const tag = match[1]?.trim().toLowerCase() ?? "code"
  if (tag === "code" || tag === "escaped" || tag === "markdown" || tag === "handlebars") {
    return { tag, rest: match[2]?.trim() ?? "" }
  }
  const message = `Line ${lineNumber} opens a cell of the unknown kind [${tag.slice(0, 40)}]. Use [markdown], [handlebars] or none.`
  throw new EspalierError("invalid-argument", message)
}

function nextSeparator(lines: string[], from: number): number {
  let index = from
  while (index < lines.length && !SEPARATOR.test(lines[index])) index++
  return index
}

/** The first separator outside any string or comment, or the end; undefined if one of those is still open there. */
function endOfCode(lines: string[], from: number): number | undefined {
  const literals = new LiteralTracker()
  for (let index = from; index < lines.length; index++) {
    if (!literals.isOpen && SEPARATOR.test(lines[index])) return index
    literals.read(lines[index])
  }
  return literals.isOpen ? undefined : lines.length
}

function parseCell({ tag, rest }: Opener, body: string[]): Cell {
  const lines = body.at(-1) === "" ? body.slice(0, -1) : body
  if (tag === "code") return createCell("code", (rest ? [`// ${rest}`, ...lines] : lines).join("\n"))
  if (tag === "escaped") return createCell("code", lines.map(unescapeLine).join("\n"))
  const source = uncomment(lines).join("\n")
  if (tag === "markdown") return createCell("markdown", rest ? `${rest}\n\n${source}` : source)
  return createCell("handlebars", source, rest || undefined)
}

function formatCell({ kind, source, name }: Cell): string[] {
  const lines = source.split(/\r\n?|\n/)
  if (kind === "code") {
    return endOfCode(lines, 0) === lines.length && !source.endsWith("\\")
      ? ["// %%", ...lines]
      : ["// %% [escaped]", ...lines.map(escapeLine)]
  }
  const opener = `// %% [${kind}] ${kind === "handlebars" ? oneLine(name ?? "") : ""}`.trimEnd()
  return [opener, ...lines.map((line) => escapeLine(line ? `// ${line}` : "//"))]
}

/** Prose and templates are written as comments, so that the file is TypeScript. By hand, they need not be. */
function uncomment(lines: string[]): string[] {
  const written = withoutBlankEnds(lines)
  if (!written.every((line) => line.startsWith("//") || !line.trim())) return written
  return written.map((line) => unescapeLine(line).replace(/^\/\/ ?/, ""))
}

/** Editors add these unasked, and in a template they would reach the model. */
function withoutBlankEnds(lines: string[]): string[] {
  const isWritten = (line: string): boolean => line.trim() !== ""
  return lines.slice(lines.findIndex(isWritten), lines.findLastIndex(isWritten) + 1)
}

function escapeLine(line: string): string {
  return line.replace(/^(\/\/ ?)(\\*%%)/, "$1\\$2")
}

function unescapeLine(line: string): string {
  return line.replace(/^(\/\/ ?)\\(\\*%%)/, "$1$2")
}

function oneLine(text: string): string {
  return text.replace(/[\r\n\u2028\u2029]+/g, " ").trim()
}

function tooLong(): EspalierError {
  return new EspalierError(
    "limit",
    `A notebook may have ${MAX_NOTEBOOK_LENGTH.toLocaleString("en")} characters at most.`,
  )
}
