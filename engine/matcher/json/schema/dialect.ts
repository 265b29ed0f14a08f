// A schema's patterns are JavaScript's, with the `u` flag. Many real ones are not: they escape punctuation that the flag
// forbids escaping, or come from Python, Rust or PCRE. JavaScript would read most of those without the flag, and wrongly.
// They are read as their authors meant them, or refused.

import { RegExpValidator } from "@eslint-community/regexpp"
import { EspalierError } from "../../../errors.ts"
import type { Pattern } from "../../../grammar/nodes.ts"

const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: String.raw`\x00-\x7f`,
  blank: String.raw` \t`,
  cntrl: String.raw`\x00-\x1f\x7f`,
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: String.raw`!-\x2f:-@\x5b-\x60\x7b-~`,
  space: String.raw`\t-\r `,
  upper: "A-Z",
  word: String.raw`\w`,
  xdigit: "0-9A-Fa-f",
}
const ESCAPES: Record<string, string> = { A: "^", Z: "$", z: "$", a: String.raw`\x07`, e: String.raw`\x1b` }

const ESCAPE = /\\(?:[pPxu]\{[^}]*\}|[bB]\{[a-z-]+\}|[pP][A-Z]|U[0-9A-Fa-f]{8}|[^])/.source
const POSIX_CLASS = /\[:\^?[a-z]+:\]/.source
const IN_CLASS = new RegExp(`${ESCAPE}|${POSIX_CLASS}`, "g")
/** Its negation, its members, and a stray bracket after it. Elsewhere a `]` that comes first is a member. */
const CLASS = String.raw`\[(\^?)((?:\](?=(?:\\[^]|[^[\]\\])*\]))?(?:${POSIX_CLASS}|\\[^]|[^\]\\])*)\](\]?)`
const TOKEN = new RegExp(String.raw`${ESCAPE}|${CLASS}|\(\?P<|\{,\d+\}`, "g")
/** Rust's intersection and difference of classes. */
const OPERATION = /(?:\w-\w|\\\w|[\]}])(?:&&(?:\[|\w-\w|\\[dswp])|--(?:\[|\\[dswp]))/i

export function dialectOf(written: string): Pattern {
  if (isValid(written) && !OPERATION.test(written)) return { source: written, flags: "u" }
  const [, given = "", body] = /^(?:\(\?([imsux]+)\))?(.*)$/s.exec(written.replace(/^\^(\(\?[imsux]+\))/, "$1^"))!
  const flags = given.replace(/[ux]/g, "")
  const source = (given.includes("x") ? withoutLayout(body) : body).replaceAll(TOKEN, translate)
  // Without the flag, a property or a long escape would quietly be read as plain letters.
  return { source, flags: isValid(source) || /\\[pPu]\{/.test(source) ? `${flags}u` : flags }
}

function translate(token: string, negation: string, members: string, stray: string): string {
  if (token === "(?P<") return "(?<"
  if (token.startsWith("{")) return `{0${token.slice(1)}`
  if (token.startsWith("\\")) return translateEscape(token)

  if (combinesClasses(members) || (stray && members.replaceAll(IN_CLASS, "_").includes("["))) {
    throw foreign(`A class inside a class, or an operation on classes (${token})`)
  }
  const inside = members
    .replaceAll(IN_CLASS, (member) => (member.startsWith("[") ? posixClass(member) : translateEscape(member)))
    .replace(/^\]/, String.raw`\]`)
  return `[${negation}${inside}]${stray && String.raw`\]`}`
}

/** Whether the inside of a class has another class or an operation, which only Rust reads as such. */
export function combinesClasses(members: string): boolean {
  return OPERATION.test(members) || /\[\w-\w/.test(members.replaceAll(IN_CLASS, "_"))
}

function posixClass(member: string): string {
  const name = member.slice(2, -2).replace("^", "")
  if (!Object.hasOwn(POSIX_CLASSES, name)) throw foreign(`The class ${member}`)
  if (!member.includes("^")) return POSIX_CLASSES[name]
  const within = new RegExp(`[${POSIX_CLASSES[name]}]`)
  const others = Array.from({ length: 128 }, (_, code) => code).filter(
    (code) => !within.test(String.fromCharCode(code)),
  )
  return String.raw`${others.map(hex).join("")}\x80-\u{10ffff}`
}

function translateEscape(escape: string): string {
  const [letter, rest] = [escape[1], escape.slice(2).replace(/^\{(.*)\}$/, "$1")]
  if (/[ -/:-@[-`{-~]/.test(letter)) return hex(letter.charCodeAt(0))
  if (rest === "") {
    if (/[GhHKNQRVX]/.test(letter)) throw foreign(`The escape ${escape}`)
    return ESCAPES[letter] ?? escape
  }
  if (/[xuU]/.test(letter)) return `\\u{${rest}}`
  const spellings = /[pP]/.test(letter) ? [rest, `Script=${rest.replace(/^Is/, "")}`] : []
  const property = spellings.map((name) => `\\${letter}{${name}}`).find(isValid)
  if (!property) throw foreign(`The escape ${escape}`)
  return property
}

/** Takes out the spaces and comments that `(?x)` allows. */
function withoutLayout(source: string): string {
  return source.replaceAll(new RegExp(`(${TOKEN.source})|\\s|#.*`, "g"), "$1")
}

function hex(code: number): string {
  return `\\x${code.toString(16).padStart(2, "0")}`
}

/** Whether it is a pattern under the `u` flag. */
function isValid(source: string): boolean {
  try {
    // The runtime's own parser is faster, but may not know groups such as (?i:…).
    if (/\(\?[ims-]+:/.test(source)) new RegExpValidator().validatePattern(source, 0, source.length, { unicode: true })
    else RegExp(source, "u")
    return true
  } catch {
    return false
  }
}

function foreign(what: string): EspalierError {
  return new EspalierError("unsupported", `${what} is not JavaScript's, and is not supported.`)
}
