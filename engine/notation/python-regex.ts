// Lark's regexes are Python's, and llguidance's are Rust's. This writes either as JavaScript's, for the flag `v`.
import { combinesClasses } from "../matcher/json/schema/dialect.ts"
import { escapeMember, escapeText, type GrammarText } from "./grammar-text.ts"

const SPACES = String.raw`\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`
/** Unlike JavaScript's, these classes go beyond ASCII. */
const CLASSES: Record<string, string> = { d: String.raw`\p{Nd}`, w: String.raw`\p{L}\p{N}_`, s: SPACES }
const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" }

const ESCAPE = String.raw`\\(?:[xuUpP]\{[^}]*\}|[pP]\w|x\w{2}|u\w{4}|U\w{8}|0[0-7]{0,2}|[0-3][0-7]{2}|[^])`
const MEMBER = new RegExp(String.raw`\[:\^?\w+:\]|${ESCAPE}|[^]`, "gu")
/** After `.*?`, these say that a closing quote mark is not escaped. They are passed on, for the terminal to resolve. */
const UNESCAPED = [String.raw`(?<!\\)(\\\\)*?`, String.raw`(?<!\\)`]
const PIECE = new RegExp(
  [
    ...UNESCAPED.map(escapeText),
    ESCAPE,
    String.raw`\[\^?\]?(?:\[:\^?\w+:\]|[^\]\\]|\\[^])*\]`,
    String.raw`\(\?(?:#[^)]*\)|P?<\w+>|[a-zA-OQ-Z]*(?:-[a-z]+)?[:)]|<?[=!]|P=|[^])`,
    String.raw`(?:[*+?]|\{(?:\d+,?\d*|,\d*)\})[?+]?`,
    "[^]",
  ].join("|"),
  "uy",
)

/** `regex` stands at `offset` in the grammar. What cannot be enforced is refused at its place there. */
export function translateRegex(grammar: GrammarText, regex: string, flags: string, offset: number): string {
  /** The flags inside each open group. */
  const groups = [flags]
  let written = ""
  for (let at = 0; at < regex.length;) {
    PIECE.lastIndex = at
    const [piece] = PIECE.exec(regex)!
    const place = { start: offset + at, end: offset + at + piece.length }
    const refuse = (what: string): never => grammar.refuse(`${what} is not supported in a regex.`, place, "unsupported")
    const invalid = (problem: string): never => grammar.refuse(problem, place)
    const active = groups.at(-1)!
    const isAtEdge = piece === "^" || piece === "\\A" ? written === "" : at + piece.length === regex.length
    at += piece.length

    if (active.includes("x") && /^[\s#]$/.test(piece)) {
      if (piece === "#") at += regex.slice(at).search(/\n|$/)
    } else if (piece === "\n" || piece === "\r") {
      grammar.refuse("This regex is not closed on its line.", { start: offset - 1, end: offset })
    } else if (UNESCAPED.includes(piece)) {
      written += piece
    } else if (/^(?:[$^]|\\[AzZ])$/.test(piece)) {
      // A terminal is matched whole, so an anchor at one of its ends says nothing.
      if (!isAtEdge || active.includes("m")) refuse(`An anchor (${piece}) for a line or the whole text`)
    } else if (/^\(\?[a-z-]+\)$/i.test(piece)) {
      if (written !== "") refuse(`A flag (${piece}) after the start`)
      groups[0] = withFlags(active, piece)
    } else if (piece[0] === "(") {
      if (piece.startsWith("(?#")) continue
      groups.push(piece.endsWith(":") ? withFlags(active, piece) : active)
      written += opening(piece, active, groups.at(-1)!, refuse)
    } else if (piece === ")") {
      if (groups.length === 1) invalid("This bracket closes nothing.")
      groups.pop()
      written += piece
    } else if (piece[0] === "[") {
      written += piece.length > 1 ? translateClass(piece, refuse, invalid) : invalid("This class is never closed.")
    } else if (/^[*+?]|^\{./.test(piece)) {
      if (/.\+$/.test(piece)) refuse(`A possessive repeat (${piece})`)
      written += piece.replace("{,", "{0,")
    } else if (piece === ".") {
      written += active.includes("s") ? "[^]" : String.raw`[^\n]`
    } else if (piece === "|" || piece === "\\b" || piece === "\\B") {
      written += piece
    } else if (/^\\[1-9]$/.test(piece)) {
      refuse(`A backreference (${piece})`)
    } else {
      written += classOf(piece) ?? escapeText(characterOf(piece, invalid))
    }
  }
  if (groups.length > 1) {
    grammar.refuse("A bracket in this regex is never closed.", { start: offset, end: offset + regex.length })
  }
  return groups[0].includes("i") ? `(?i:${written})` : written
}

function withFlags(flags: string, group: string): string {
  const [added, removed = ""] = group.slice(2, -1).split("-")
  return Array.from(flags + added)
    .filter((flag) => !removed.includes(flag))
    .join("")
}

function opening(piece: string, outside: string, inside: string, refuse: (what: string) => never): string {
  if (piece === "(?=" || piece === "(?!") return piece
  if (piece === "(?<=" || piece === "(?<!") refuse(`A lookbehind (${piece}…)`)
  if (piece === "(?P=") refuse(`A backreference (${piece}…)`)
  if (!/^\($|:$|\w>$/.test(piece)) refuse(`The group ${piece}…)`)
  if (inside.includes("i") === outside.includes("i")) return "(?:"
  return inside.includes("i") ? "(?i:" : "(?-i:"
}

function translateClass(piece: string, refuse: (what: string) => never, invalid: (problem: string) => never): string {
  const opener = piece[1] === "^" ? "[^" : "["
  const members = piece.slice(opener.length, -1).match(MEMBER) ?? invalid("This class is never closed.")
  if (combinesClasses(members.join(""))) refuse("A class inside a class, or an operation on classes,")
  const write = (member: string): string => classOf(member) ?? escapeMember(characterOf(member, invalid))
  let written = opener
  for (let at = 0; at < members.length; at++) {
    if (members[at].startsWith("[:")) refuse(`A POSIX class (${members[at]})`)
    written += write(members[at])
    const isRange = members[at + 1] === "-" && at + 2 < members.length
    if (isRange && !classOf(members[at]) && !classOf(members[at + 2])) written += `-${write(members[(at += 2)])}`
  }
  return `${written}]`
}

function classOf(piece: string): string | undefined {
  if (/^\\[dws]$/i.test(piece)) return `[${/[A-Z]/.test(piece) ? "^" : ""}${CLASSES[piece[1].toLowerCase()]}]`
  const [, letter, name] = /^\\(p)\{?([^}]+)/i.exec(piece) ?? []
  if (!name) return undefined
  try {
    return new RegExp(`\\${letter}{${name}}`, "u").source
  } catch {
    // Rust lets a script's name stand alone.
    return `\\${letter}{Script=${name}}`
  }
}

function characterOf(piece: string, invalid: (problem: string) => never): string {
  if (piece[0] !== "\\") return piece
  const name = piece.slice(1)
  if (!/^[a-z\d]/i.test(name)) return name
  if (Object.hasOwn(CONTROLS, name)) return CONTROLS[name]
  const digits = /^[xuU]/.test(name) ? `0x${name.slice(1).replace(/[{}]/g, "")}` : `0o${name}`
  return Number(digits) <= 0x10ffff ? String.fromCodePoint(Number(digits)) : invalid(`${piece} is not an escape.`)
}
