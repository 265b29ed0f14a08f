import { listBytes } from "../matcher/byte-set.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { spell, wholeUpTo } from "./letters.ts"

const MAX_PHRASES = 12
const MAX_QUOTED_BYTES = 24
const FEW = 4
const PRINTABLE = Array.from({ length: 95 }, (_, index) => 0x20 + index)

/** What a parse allows next, in a few phrases for people: `"Yes"`, `0-9`, `any character but "\""`, `the end`. */
export function describeNext(parse: Parse): string[] {
  const bytes = listBytes(parse.nextBytes())
  const missing = PRINTABLE.filter((byte) => !bytes.includes(byte))
  const quoted = missing.map((byte) => JSON.stringify(String.fromCharCode(byte))).join(", ")
  const phrases =
    missing.length > 6 ? describeBytes(parse, bytes) : [`any printable character${quoted && ` but ${quoted}`}`]
  const more = phrases.length - MAX_PHRASES
  if (more > 1) phrases.splice(MAX_PHRASES, more, `${more} more`)
  return [...phrases, ...parse.nextControls(), ...(parse.accepted() ? ["the end"] : [])]
}

function describeBytes(parse: Parse, bytes: number[]): string[] {
  const wide = bytes.filter((byte) => byte >= 0x80)
  const runs: number[][] = []
  for (const byte of wide.length > 4 ? bytes.slice(0, -wide.length) : bytes) {
    if (runs.at(-1)?.at(-1) === byte - 1) runs.at(-1)!.push(byte)
    else runs.push([byte])
  }
  const phrases = runs.flatMap((run) =>
    run.length > 3 && run[0] > 0x20 && run[0] < 0x80
      ? [`${String.fromCharCode(run[0])}-${String.fromCharCode(run.at(-1)!)}`]
      : run.flatMap((byte) => quotes(parse, [], byte, bytes.length <= FEW ? 2 : 0)),
  )
  return wide.length > 4 ? [...phrases, "characters beyond ASCII"] : phrases
}

/** The texts that start with `byte`, as far as they are forced, and through as many small choices as `forks` says. */
function quotes(parse: Parse, before: number[], byte: number, forks: number): string[] {
  const bytes = [...before, byte]
  const next = parse.read(byte)
  if (next instanceof Parse && bytes.length < MAX_QUOTED_BYTES) {
    const choices = listBytes(next.nextBytes())
    // Inside a character, one example will do.
    if (wholeUpTo(bytes, bytes.length) < bytes.length) return quotes(next, bytes, choices[0], forks)
    // Fixed text after a span is not part of what the span expects.
    const goesOn = !next.closable() && !next.accepted() && !startsLiteral(next)
    if (goesOn && choices.length === 1) return quotes(next, bytes, choices[0], forks)
    if (goesOn && forks > 0 && choices.length > 1 && choices.length <= FEW && choices.every(isLetter)) {
      return choices.flatMap((choice) => quotes(next, bytes, choice, forks - 1))
    }
  }
  return [JSON.stringify(spell(Uint8Array.from(bytes.slice(0, wholeUpTo(bytes, bytes.length)))).text)]
}

const isLetter = (byte: number): boolean => /[a-z]/i.test(String.fromCharCode(byte))

function startsLiteral({ threads: [{ step, state }] }: Parse): boolean {
  return step.op === "match" && step.literal !== undefined && state === step.start
}
