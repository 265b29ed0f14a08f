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

// RFC 5321, in the form that all validators accept: no quoted name, no address literal, a dotted domain that
// ends in a letter.
const WORD = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
const mailbox = (letters: string): string => {
  const atom = `[A-Za-z0-9!#$%&'*+/=?^_\`{|}~${letters}-]+`
  return `${atom}(\\.${atom})*@(${WORD}\\.)+([A-Za-z0-9][A-Za-z0-9-]*)?[A-Za-z]`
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

/** The octets that end in so many zero bits. */
const octets = (zeros: number): string =>
  zeros === 0 ? OCTET : `(${Array.from({ length: 256 >> zeros }, (_, index) => index << zeros).join("|")})`
const IPV4_INTERFACE = `${IPV4}(/(3[0-2]|[12]?\\d))?`
const IPV6_INTERFACE = `${IPV6}(/(12[0-8]|1[01]\\d|[1-9]?\\d))?`
// A network's address has no bit set past its prefix.
const IPV4_NETWORK = Array.from({ length: 33 }, (_, prefix) => {
  const parts = [8, 16, 24, 32].map((end) => octets(Math.min(Math.max(end - prefix, 0), 8)))
  return `${parts.join("\\.")}${prefix === 32 ? "(/32)?" : `/${prefix}`}`
}).join("|")
const IPV6_NETWORK = Array.from({ length: 8 }, (_, count) => {
  const prefixes = Array.from({ length: 129 - 16 * count }, (_, more) => 16 * count + more)
  return `${count === 0 ? "" : `(${GROUP}:){${count - 1}}${GROUP}`}::/(${prefixes.join("|")})`
})
  .concat(`${IPV6}(/128)?`)
  .join("|")
const base64 = (letters: string): string => `([${letters}]{4})*([${letters}]{2}==|[${letters}]{3}=)?`
const SERVER = `${WORD}(\\.${WORD})*(:([1-5]\\d{4}|[1-9]\\d{0,3}))?`

/** The formats that Pydantic adds. They have no standard, so a `pattern` beside one says best what is meant. */
const PYDANTIC_FORMATS: typeof FORMATS = {
  ...Object.fromEntries(
    [1, 3, 4, 5, 6, 7, 8].map((version) => [
      `uuid${version}`,
      { source: `${HEX}{8}-${HEX}{4}-${version}${HEX}{3}-[89ABab]${HEX}{3}-${HEX}{12}` },
    ]),
  ),
  base64: { source: base64("A-Za-z0-9+/") },
  base64url: { source: base64("A-Za-z0-9_-") },
  fraction: { source: "-?\\d+(\\.\\d+|/[1-9]\\d*)?", partial: true },
  "name-email": { source: `(\\p{L}+( \\p{L}+)* <${mailbox("")}>|${mailbox("")})`, partial: true },
  ipvanyaddress: { source: `${IPV4}|${IPV6}` },
  ipv4interface: { source: IPV4_INTERFACE, partial: true },
  ipv6interface: { source: IPV6_INTERFACE, partial: true },
  ipvanyinterface: { source: `${IPV4_INTERFACE}|${IPV6_INTERFACE}`, partial: true },
  ipv4network: { source: IPV4_NETWORK, partial: true },
  ipv6network: { source: IPV6_NETWORK, partial: true },
  ipvanynetwork: { source: `${IPV4_NETWORK}|${IPV6_NETWORK}`, partial: true },
  "multi-host-uri": {
    source: `[a-z][a-z0-9+]*://([\\w.~-]+(:[\\w.~-]+)?@)?${SERVER}(,${SERVER})*(/[\\w.~-]+(\\?[\\w.~=&-]*)?)?`,
    partial: true,
  },
  zoneinfo: {
    get source() {
      return ["UTC", ...Intl.supportedValuesOf("timeZone"), ...RENAMED_ZONES].join("|").replaceAll("+", "\\+")
    },
    partial: true,
  },
}
/** Present names, for which some runtimes list only the former ones. */
const RENAMED_ZONES = [
  "Asia/Kolkata",
  "Asia/Kathmandu",
  "Asia/Ho_Chi_Minh",
  "Asia/Yangon",
  "Europe/Kyiv",
  "America/Nuuk",
  "America/Argentina/Buenos_Aires",
]

const compiled = new Map<string, Format>()

/** Undefined for a format that is only an annotation. */
export function formatOf(name: string, { hasPattern }: { hasPattern: boolean }): Format | undefined {
  const formats = Object.hasOwn(FORMATS, name) || hasPattern ? FORMATS : PYDANTIC_FORMATS
  if (!Object.hasOwn(formats, name)) return undefined
  if (!compiled.has(name)) {
    const { source, ...format } = formats[name]
    compiled.set(name, { ...format, language: wholeMatch({ source, flags: "u" }) })
  }
  return compiled.get(name)
}
