// Any grammar as GBNF, by unrolling its automaton from where the text stands. Past a number of states it allows
// anything: the answer is checked as it arrives, and where it leaves the grammar the server is asked again from there.
import { characterLength, textOf, characterBoundary } from "../decode/symbols.ts"
import { listBytes } from "../matcher/byte-set.ts"
import type { MatchState } from "../matcher/match-state.ts"
import type { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import { Parse } from "../matcher/parser/parse.ts"

const MAX_STATES = 400
/** Beyond this many characters outside ASCII, each lead byte's are taken to behave like its first. */
const MAX_LISTED_CHARACTERS = 256
const ANY = "any ::= [^\\x00]*"

interface CharacterRange {
  from: number
  to: number
  /** Absent after a stop, where the rest is dropped. */
  next?: Parse
}

/** The texts that start with the `held` bytes and go on as `parse` allows. */
export function toGbnf(held: number[], parse: Parse | "any", automaton: ParseAutomaton): string {
  const whole = characterBoundary(held, held.length)
  const opening = literal(textOf(held.slice(0, whole)))
  if (parse === "any") return `root ::= ${opening} any\n${ANY}`

  const names = new Map<MatchState, string>()
  const pending: [string, Parse][] = []
  function nameOf(target: Parse | undefined): string {
    const state = target && automaton.stateOf(target)
    if (state && !names.has(state) && names.size < MAX_STATES) {
      names.set(state, `s${names.size}`)
      pending.push([names.get(state)!, target])
    }
    return (state && names.get(state)) ?? "any"
  }

  function body(from: Parse, partial: number[]): string {
    // Where the append may end, the model is free, and a token that does not fit ends it.
    if (from.accepted()) return "any"
    let text = ""
    let ranges = nextRanges(from, partial)
    for (
      let [only] = ranges;
      ranges.length === 1 && only.from === only.to && only.next && !mayEnd(from);
      [only] = ranges
    ) {
      text += String.fromCodePoint(only.from)
      from = only.next
      if (from.accepted() || text.length > 200) return `${literal(text)} ${nameOf(from)}`
      ranges = nextRanges(from, [])
    }
    if (text) return `${literal(text)} ${nameOf(from)}`

    const classes = new Map<string, CharacterRange[]>()
    for (const range of ranges) {
      const name = nameOf(range.next)
      const merged = classes.get(name) ?? []
      if (merged.at(-1)?.to === range.from - 1) merged[merged.length - 1].to = range.to
      else classes.set(name, [...merged, range])
    }
    const options = Array.from(classes, ([name, merged]) => `[${merged.map(writeRange).join("")}] ${name}`).join(" | ")
    return from.closable() ? `(${options})?` : options
  }

  const rules = [`root ::= ${opening} start`, `start ::= ${body(parse, held.slice(whole))}`]
  for (const [name, from] of pending) rules.push(`${name} ::= ${body(from, [])}`)
  return [...rules, ANY].join("\n")
}

const mayEnd = (parse: Parse): boolean => parse.closable() !== undefined

/** The characters allowed next, in order. `partial` is the start of one, which the parse has read already. */
function nextRanges(parse: Parse, partial: number[]): CharacterRange[] {
  const ranges: CharacterRange[] = []
  for (const range of characters(parse, partial)) {
    if (ranges.push(range) > 128 + MAX_LISTED_CHARACTERS && partial.length === 0) break
  }
  if (ranges.length <= 128 + MAX_LISTED_CHARACTERS || partial.length > 0) return ranges

  return listBytes(parse.nextBytes()).map((lead) => {
    const [first] = following(parse, [lead])
    const last = first.from | (2 ** (6 * (characterLength(lead) - 1)) - 1)
    return { ...first, to: Math.min(last, lead === 0xed ? 0xd7ff : 0x10ffff) }
  })
}

function* characters(parse: Parse, bytes: number[]): Generator<CharacterRange> {
  for (const byte of listBytes(parse.nextBytes())) yield* following(parse, [...bytes, byte])
}

/** The characters that start with `bytes`, of which the parse has yet to read the last. */
function* following(parse: Parse, bytes: number[]): Generator<CharacterRange> {
  const read = parse.read(bytes.at(-1)!)
  const next = read instanceof Parse ? read : undefined
  if (next && bytes.length < characterLength(bytes[0])) return yield* characters(next, bytes)
  const code = textOf(bytes).codePointAt(0)!
  yield { from: code, to: code, next }
}

function writeRange({ from, to }: CharacterRange): string {
  return from === to ? escape(from) : `${escape(from)}-${escape(to)}`
}

function literal(text: string): string {
  return text && `"${Array.from(text, (character) => escape(character.codePointAt(0)!)).join("")}"`
}

function escape(code: number): string {
  const character = String.fromCodePoint(code)
  if (/[\w ,.:{}]/.test(character)) return character
  return code > 0xffff ? `\\U${code.toString(16).padStart(8, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`
}
