// A file as text with headings. Each format's library loads when a file first needs it.
import { EspalierError, messageOf } from "../errors.ts"
import { checkSize } from "../files/problem.ts"
import type { TextRange } from "../grammar/sentences.ts"
import type { NamedContent } from "./document.ts"

/** A blank line parts its paragraphs. */
export interface DocumentText {
  text: string
  /** In order. Level 1 is the highest. */
  headings: (TextRange & { level: number })[]
  /** Where each page of a PDF starts. */
  pages?: number[]
  /** What was left out, as a sentence that names the file. */
  omission?: string
}

/** A Word file's XML takes some thirty times its size in memory while it is read. */
const MAX_WORD_XML_BYTES = 50_000_000
/** Formats that are easily taken for one that can be read. */
const OTHER_FORMATS = /\.(odt|ods|odp|xlsx?|pptx?|epub|pages|zip|png|jpe?g|gif|webp|tiff?)$/i

/** Throws an error that names the file and says why it cannot be read. */
export async function readDocument({ name, content }: NamedContent, signal?: AbortSignal): Promise<DocumentText> {
  try {
    if (typeof content === "string") return await readText(name, content)
    checkSize(name, content.size)
    return await readBytes(name, new Uint8Array(await content.arrayBuffer()), signal)
  } catch (cause) {
    if (cause instanceof EspalierError) throw cause
    throw new EspalierError("invalid-argument", `${name} could not be read: ${messageOf(cause)}`, { cause })
  }
}

/** Its first bytes tell a binary format better than its name does. */
async function readBytes(name: string, bytes: Uint8Array<ArrayBuffer>, signal?: AbortSignal): Promise<DocumentText> {
  const start = String.fromCharCode(...bytes.subarray(0, 8))
  const refuse = (why: string): never => {
    throw new EspalierError("invalid-argument", `${name} ${why}`)
  }
  if (bytes.length === 0) return { text: "", headings: [] }
  if (start.startsWith("%PDF-") || /\.pdf$/i.test(name)) return (await import("./pdf.ts")).readPdf(name, bytes, signal)
  if (OTHER_FORMATS.test(name) || start.startsWith("{\\rtf")) {
    refuse("is in a format that cannot be read. Save it as PDF, Word (.docx), HTML or text.")
  }
  // Word keeps both a locked file and one of its old format in this container.
  if (start.startsWith("\xd0\xcf\x11\xe0")) {
    if (/\.docx$/i.test(name)) refuse("is locked with a password, or is a renamed .doc. Save an unlocked .docx.")
    refuse("is in Word's old format. Save it as .docx.")
  }
  if (start.startsWith("PK\x03\x04") || /\.docx$/i.test(name)) return readWord(name, bytes)
  const { decodeText } = await import("../files/decode-text.ts")
  return readText(name, decodeText(bytes, name))
}

async function readText(name: string, text: string): Promise<DocumentText> {
  if (/\.x?html?$/i.test(name) || /^\s*<(!doctype html|html)\b/i.test(text.slice(0, 200))) {
    return (await import("./html.ts")).readHtml(text)
  }
  const isMarkdown = /\.(md|mdx|markdown)$/i.test(name) || !/\.\w+$/.test(name)
  return { text, headings: isMarkdown ? await markdownHeadings(text) : [] }
}

async function markdownHeadings(text: string): Promise<DocumentText["headings"]> {
  const { Lexer } = await import("marked")
  // None of this moves an offset. Front matter would be taken for a heading, since dashes stand under it.
  const source = text
    .replaceAll("\r\n", " \n")
    .replaceAll("\r", "\n")
    .replace(/^\ufeff/, "\n")
    .replace(/^\n?--- *\n\w+:[^]*?\n---/, (frontMatter) => "\n".repeat(frontMatter.length))
    // Quotes and lists within each other would overflow the lexer's stack, and hold no heading of the document.
    .replace(/^[-+*> \t]{200,}/gm, (markers) => "x".repeat(markers.length))
  let end = 0
  return new Lexer().blockTokens(source).flatMap((token) => {
    // A block's `raw` may differ from the source in white space.
    const raw = token.raw.trim()
    const start = source.indexOf(raw, end)
    if (start < 0) return []
    end = start + raw.length
    return token.type === "heading" ? { start, end, level: token.depth as number } : []
  })
}

async function readWord(name: string, bytes: Uint8Array<ArrayBuffer>): Promise<DocumentText> {
  const [{ default: mammoth }, { unzipSync }, { readHtml }] = await Promise.all([
    import("mammoth"),
    import("fflate"),
    import("./html.ts"),
  ])
  try {
    let size = 0
    unzipSync(bytes, {
      filter(entry) {
        if (entry.name.endsWith(".xml")) size += entry.originalSize
        return false
      },
    })
    if (size > MAX_WORD_XML_BYTES) {
      throw new EspalierError("limit", `${name} unpacks to more than ${MAX_WORD_XML_BYTES / 1e6} MB of text. Split it.`)
    }
    // Mammoth looks for `buffer` in Node and for `arrayBuffer` in a browser.
    const input = { buffer: bytes, arrayBuffer: bytes.buffer }
    const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: "" }))
    const { value } = await mammoth.convertToHtml(input, { convertImage, styleMap: ["p[style-name='Title'] => h1"] })
    return readHtml(value)
  } catch (cause) {
    if (cause instanceof EspalierError) throw cause
    throw new EspalierError("invalid-argument", `${name} is damaged, or is not a Word file.`, { cause })
  }
}
