// The formats of JSON Schema as regular expressions, each written from the grammar of its RFC.

import { type Term, wholeMatch } from "../../regex/index.ts"

export interface Format {
  language: Term
  maxLength?: number
  /** No automaton can check this format, so the language is a well-formed part of it. */
  partial?: boolean
}

const HEX = "[0-9A-Fa-f]"

// RFC 3339
const LEAP_YEAR = "(\\d\\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)"
const MONTH_AND_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1\\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
const DATE = `(\\d{4}-${MONTH_AND_DAY}|${LEAP_YEAR}-02-29)`
const CLOCK = "([01]\\d|2[0-3]):[0-5]\\d"
const TIME = `(${CLOCK}:[0-5]\\d(\\.\\d+)?([Zz]|[+-]${CLOCK})|23:59:60(\\.\\d+)?([Zz]|[+-]00:00))`
const HOURS = "T(\\d+H(\\d+M(\\d+S)?)?|\\d+M(\\d+S)?|\\d+S)"
const DURATION = `P((\\d+Y(\\d+M(\\d+D)?)?|\\d+M(\\d+D)?|\\d+D)(${HOURS})?|${HOURS}|\\d+W)`

// RFC 3986
const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
const IPV4 = `${OCTET}(\\.${OCTET}){3}`
const GROUP = `${HEX}{1,4}`
const groups = (count: number): string =>
  count < 2 ? GROUP.repeat(count) : `(${GROUP}:){${count - 2}}(${GROUP}:${GROUP}|${IPV4})`
const shortened = (after: number): string =>
  `${after < 7 ? `((${GROUP}:){0,${6 - after}}${GROUP})?` : ""}::${groups(after)}`
const IPV6 = `(${[groups(8), ...[0, 1, 2, 3, 4, 5, 6, 7].map(shortened)].join("|")})`
const ESCAPE = `%${HEX}{2}`
// RFC 3987
const INTERNATIONAL = "\\u00a0-\\ud7ff\\uf900-\\ufdcf\\ufdf0-\\uffef\\u{10000}-\\u{1fffd}\\u{20000}-\\u{2fffd}"

function address(letters: string, { relative }: { relative: boolean }): string {
  const character = (more: string): string => `([A-Za-z0-9._~!$&'()*+,;=${more}${letters}-]|${ESCAPE})`
  const host = `(\\[(${IPV6}|[Vv]${HEX}+\\.[A-Za-z0-9._~!$&'()*+,;=:-]+)\\]|${character("")}*)`
  const segments = `(/${character(":@/")}*)?`
  const rooted = `//(${character(":")}*@)?${host}(:\\d*)?${segments}|/(${character(":@")}+${segments})?`
  const absolute = `[A-Za-z][A-Za-z0-9+.-]*:(${rooted}|${character(":@")}+${segments})`
  const start = relative ? `(${absolute}|${rooted}|${character("@")}+${segments})?` : absolute
  return `${start}(\\?${character(":@/?")}*)?(#${character(":@/?")}*)?`
}

// RFC 1123. Two hyphens after a label's second character would announce Punycode, which no automaton can check.
const LABEL = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
const HOSTNAME = `(?!(.*\\.)?[^.]{2}--)${LABEL}(\\.${LABEL})*`

// RFC 5321, in the form that all validators accept: no quoted name, no address literal, a dot in the domain.
const WORD = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
const mailbox = (letters: string): string => {
  const atom = `[A-Za-z0-9!#$%&'*+/=?^_\`{|}~${letters}-]+`
  return `${atom}(\\.${atom})*@${WORD}(\\.${WORD})+`
}

// RFC 6901 and RFC 6570
const POINTER = "(/([^~/]|~[01])*)*"
const VARIABLE = `(\\w|${ESCAPE})+(:[1-9]\\d{0,3}|\\*)?`
const TEMPLATE = `([!#$&(-;=?-\\[\\]_a-z~${INTERNATIONAL}]|${ESCAPE}|\\{[+#./;?&]?${VARIABLE}(,${VARIABLE})*\\})*`

/** Regular expressions whose groups nest at most `depth` deep. */
function expression(depth: number): string {
  const escape = "\\\\[dDsSwWnrt^$\\\\.*+?()[\\]{}|/]"
  const range = "[a-z]-z|a-[a-y]|[A-Z]-Z|A-[A-Y]|[0-9]-9|[01]-[1-8]"
  const set = `\\[\\^?-?([^\\\\[\\]^-]|${escape}|\\\\-|${range})+-?\\]`
  const atom = `[^\\\\^$*+?()[\\]{}|]|${escape}|${set}${depth > 0 ? `|\\((\\?:)?${expression(depth - 1)}\\)` : ""}`
  const bounds = "\\{(\\d{1,3},?|[01],[1-9]|\\d,[1-9]\\d{1,2})\\}"
  return `((${atom})(([*+?]|${bounds})\\??)?|[$^|]|\\\\[bB])*`
}

const FORMATS: Record<string, Omit<Format, "language"> & { source: string }> = {
  date: { source: DATE },
  time: { source: TIME },
  "date-time": { source: `${DATE}[Tt]${TIME}` },
  duration: { source: DURATION },
  email: { source: mailbox("") },
  "idn-email": { source: mailbox(INTERNATIONAL), partial: true },
  hostname: { source: HOSTNAME, maxLength: 253 },
  "idn-hostname": { source: HOSTNAME, maxLength: 253, partial: true },
  ipv4: { source: IPV4 },
  ipv6: { source: IPV6 },
  uri: { source: address("", { relative: false }) },
  "uri-reference": { source: address("", { relative: true }) },
  iri: { source: address(INTERNATIONAL, { relative: false }) },
  "iri-reference": { source: address(INTERNATIONAL, { relative: true }) },
  "uri-template": { source: TEMPLATE },
  uuid: { source: `${HEX}{8}(-${HEX}{4}){3}-${HEX}{12}` },
  "json-pointer": { source: POINTER },
  "relative-json-pointer": { source: `(0|[1-9]\\d*)(#|${POINTER})` },
  regex: { source: expression(3), partial: true },
}

const compiled = new Map<string, Format>()

/** Undefined for a format that the standard does not define, which is an annotation. */
export function formatOf(name: string): Format | undefined {
  if (!compiled.has(name) && Object.hasOwn(FORMATS, name)) {
    const { source, ...format } = FORMATS[name]
    compiled.set(name, { ...format, language: wholeMatch({ source, flags: "u" }) })
  }
  return compiled.get(name)
}
