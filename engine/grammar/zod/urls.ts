// The URLs that z.url() takes. It parses them as a browser does, which rejects many that RFC 3986 allows.
import { type $ZodURLDef, regexes } from "zod/v4/core"
import { Unenforceable } from "./stages.ts"
import { patternWithin } from "./patterns.ts"

const SCHEMES = "https http ftp ftps sftp ws wss ssh git s3 postgres postgresql mysql mongodb redis amqp".split(" ")
const WITHOUT_HOST = ["mailto", "tel", "sms", "urn", "data", "geo", "magnet"]

const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
const PORT = String.raw`(?::(?:\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?`
// A label that starts with "xn--" has to be Punycode, and a last one that starts with a digit may be read as an address.
const NAME = String.raw`(?:(?:\w{1,2}|(?:\w{3}|\w-|\w\w-\w)[\w-]*)\.)*[A-Za-z]\w*(?:-\w+)*`
const HOST = String.raw`(?:${NAME}|${OCTET}(?:\.${OCTET}){3}|\[[0-9A-Fa-f:.]+\])`
const USER = "(?:[^/?#@]*@)?"
const END = "(?:[/?#]|$)"

/** The patterns that a string of the format `uri` must also match. */
export function urlPatterns({ protocol, hostname }: $ZodURLDef): string[] {
  const named = protocol?.source.toLowerCase().match(/[a-z][a-z\d+-]*/g) ?? []
  const schemes = [...new Set([...SCHEMES, ...WITHOUT_HOST, "file", ...named])].filter(
    (scheme) => !protocol || scheme.search(protocol) >= 0,
  )
  if (schemes.length === 0) throw new Unenforceable(`no known scheme matches the protocol ${String(protocol)}`)
  const among = (wanted: string[]): string => `(?:${wanted.join("|").replaceAll("+", "\\+")})`
  const withHost = schemes.filter((scheme) => scheme !== "file")
  const withoutHost = schemes.filter((scheme) => WITHOUT_HOST.includes(scheme))

  // Any scheme but "file", which can have no user or port.
  const scheme = protocol ? among(withHost) : "(?:[a-eg-z]|f[a-hj-z])[a-z0-9+.-]*"
  const forms = withHost.length > 0 ? [`${scheme}://${hostname ? "" : USER}${HOST}${PORT}${END}`] : []
  if (!hostname && withoutHost.length > 0) forms.push(`${among(withoutHost)}:[^/]`)
  if (!hostname && schemes.includes("file")) forms.push("file:///")
  const pattern = `^(?:${forms.join("|") || "[]"})`
  return hostname ? [pattern, ...hostPatterns(hostname)] : [pattern]
}

function hostPatterns(hostname: RegExp): string[] {
  const start = "^[^:]+://"
  const end = "[:/?#]|$"
  if (hostname.source === regexes.domain.source) {
    // The same rule without its lookahead, which is slow to match.
    const label = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
    return [`${start}(?:${label}\\.)+[A-Za-z]{2,63}(?:${end})`, `${start}[^:/?#]{1,253}(?:${end})`]
  }
  // Zod tests the host in lower case.
  return [`${start}${patternWithin(hostname, "-.0123456789_abcdefghijklmnopqrstuvwxyz", end)}(?:${end})`]
}
