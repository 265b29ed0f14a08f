/**
 * The fixed pieces of a tagged template. If its first line is blank it loses that line, its common indentation
 * and its last blank line. This works on the source, so that a `\n` escape is never taken for a line break.
 */
export function dedent(strings: TemplateStringsArray): string[] {
  const opening = /^[ \t]*\n/.exec(strings.raw[0])?.[0]
  if (!opening) return strings.raw.map((raw, index) => strings[index] ?? unescape(raw))

  const raws = strings.raw.with(0, strings.raw[0].slice(opening.length - 1))
  const sources = raws.with(-1, raws.at(-1)!.replace(/\n[ \t]*$/, ""))
  const indents = [...sources.join("${}").matchAll(/\n([ \t]*)[^ \t\n]/g)].map((match) => match[1].length)
  const margin = new RegExp(`\n[ \t]{0,${indents.length > 0 ? Math.min(...indents) : ""}}`, "g")
  const pieces = sources.map((source) => source.replace(margin, "\n"))
  return pieces.with(0, pieces[0].slice(1)).map(unescape)
}

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", 0: "\0", "\n": "" }

function unescape(source: string): string {
  return source.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|u\{(?:10|0?[\da-f])?[\da-f]{1,4}\}|[^])/gi, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(parseInt(code.replace(/[^\da-f]/gi, ""), 16)) : (ESCAPES[code] ?? code),
  )
}
