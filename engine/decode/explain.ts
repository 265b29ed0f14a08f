// What the grammar allowed at a token, and why it masked a candidate. The append is read again from its trace, which
// needs no tokenizer or model.
import { EspalierError } from "../errors.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { listBytes } from "../matcher/byte-set.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { openSpans, type OpenSpan } from "../matcher/parser/threads.ts"
import type { Appended, Candidate, Token } from "../program/trace.ts"
import { bytesOf, characterLength, fromHex, displayBytes, characterBoundary, type InputSymbol } from "./symbols.ts"
import { GrammarCursor, splitOpening } from "./grammar-cursor.ts"

export interface Refusal {
  /** The candidate's text, in three parts: what fits, the character at which it leaves the grammar, and the rest. */
  fits: string
  offending: string
  rest: string
  /** What was allowed in that character's place, as phrases: `"Yes"`, `0-9`, `the end`. */
  expected: string[]
  /** Who said so. */
  sources: RefusalSource[]
}

export interface RefusalSource {
  /** `literal` is fixed text: the program's own, or text held back for healing. */
  kind: GrammarNode["kind"]
  /** Of the nearest named span. */
  name?: string
  /** The source of a regex. */
  pattern?: string
  /** In a JSON Schema. */
  path?: string
  /** The innermost named rule. */
  rule?: string
}

/** Undefined if the candidate was allowed in the place of `token`, a sampled token of the segment. */
export function explain(segment: Appended, token: Token, candidate: Candidate): Refusal | undefined {
  if (candidate.allowed || token.draw === undefined) return undefined
  const held = token.heldBack ? fromHex(token.heldBack) : tokenBytes(token).subarray(0, token.healed ?? 0)
  const bytes = candidate.bytes === undefined ? bytesOf(candidate.text) : fromHex(candidate.bytes)
  const refuse = (at: number, reasons: Pick<Refusal, "expected" | "sources">): Refusal => {
    if (bytes.length === 0) return { fits: "", offending: candidate.text, rest: "", ...reasons }
    const end = at + characterLength(bytes[at])
    const [fits, offending, rest] = [bytes.subarray(0, at), bytes.subarray(at, end), bytes.subarray(end)].map(
      displayBytes,
    )
    return { fits: fits.text, offending: offending.text, rest: rest.text, ...reasons }
  }

  const differs = held.findIndex((byte, at) => byte !== bytes[at])
  if (differs >= 0) {
    const at = characterBoundary(bytes, differs)
    return refuse(at, {
      expected: [JSON.stringify(displayBytes(held.subarray(at)).text)],
      sources: [{ kind: "literal" }],
    })
  }

  let { parse } = cursorAt(segment, token.draw)
  let whole = { at: held.length, parse }
  for (let at = held.length; at < bytes.length; at++) {
    const next = parse.read(bytes[at])
    if (!(next instanceof Parse)) break
    parse = next
    if (characterBoundary(bytes, at + 1) === at + 1) whole = { at: at + 1, parse }
  }
  return refuse(whole.at, { expected: describeNext(whole.parse), sources: sourcesOf(whole.parse) })
}

/** A `select` that a token was sampled in. */
export interface Choice {
  /** Those of fixed text. */
  options: string[]
  /** The first token that was sampled in it. A branch to another option starts there. */
  first: Token
  /** Where it starts, in the segment's text. */
  from: number
  whole: boolean
}

/** The `select` that was open when a token of the segment was sampled, if one was. */
export function choiceAt(segment: Appended, { draw }: Token): Choice | undefined {
  const firsts = new Map<OpenSpan, Pick<Choice, "options" | "first">>()
  for (const [cursor, token] of reread(segment)) {
    const { span, options } = cursor.openSelect() ?? {}
    if (span && !firsts.has(span)) firsts.set(span, { options: [...options!.keys()], first: token })
    if (token.draw !== draw) continue
    if (span?.rule.node.kind !== "select") break
    const from = splitOpening(segment.grammar)[0].length + cursor.textUpTo(span.from.length).length
    return { ...firsts.get(span)!, from, whole: span.rule.node.whole === true }
  }
  return undefined
}

function cursorAt(segment: Appended, draw: number): GrammarCursor {
  for (const [cursor, token] of reread(segment)) if (token.draw === draw) return cursor
  throw new EspalierError("invalid-argument", "This token was not sampled in this append.")
}

/** Each sampled token in turn, with the cursor as it stood before it. */
function* reread(segment: Appended): Generator<[GrammarCursor, Token]> {
  const cursor = new GrammarCursor(splitOpening(segment.grammar)[1], () => true)
  const endTokens = new Set(segment.dropped.filter(({ why }) => why === "end").map(({ token }) => token))
  const sampled = [...segment.tokens, ...segment.dropped.map(({ token }) => token)]
    .filter((token) => token.draw !== undefined)
    .sort((a, b) => a.draw! - b.draw!)
  for (const [index, token] of sampled.entries()) {
    cursor.advance()
    yield [cursor, token]
    if (index === sampled.length - 1) return
    if (token.option !== undefined) cursor.commit(token.option)
    if (cursor.committed?.length === 0) continue
    const healed = token.healed ?? 0
    const symbols: Iterable<InputSymbol> = token.control
      ? [token.raw ?? token.text]
      : tokenBytes(token).subarray(healed)
    if (endTokens.has(token)) cursor.closeInnermost()
    else cursor.consumeToken(symbols, token.heldBack ? fromHex(token.heldBack).length - healed : 0)
  }
}

function tokenBytes({ bytes, raw, text }: Token): Uint8Array {
  return bytes ? fromHex(bytes) : bytesOf(raw ?? text)
}

function sourcesOf({ threads }: Parse): RefusalSource[] {
  const sources = threads
    .filter(({ step }) => step.op !== "accept")
    .map(({ step, state, scope }): RefusalSource => {
      const nodes = Array.from(openSpans(scope), ({ rule }) => rule.node)
      const node = nodes.at(0)
      const name = nodes.find((outer) => outer.name)?.name
      const pattern = node && "pattern" in node ? node.pattern?.source : undefined
      const path = state?.path()
      const rule = "ruleName" in step ? step.ruleName : undefined
      return {
        kind: node?.kind ?? "literal",
        ...(name && { name }),
        ...(pattern && { pattern }),
        ...(path && { path }),
        ...(rule && { rule }),
      }
    })
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()]
}

const MAX_PHRASES = 12
const MAX_QUOTED_BYTES = 24
const FEW = 4
const PRINTABLE = Array.from({ length: 95 }, (_, index) => 0x20 + index)

/** What a parse allows next, in a few phrases for people: `"Yes"`, `0-9`, `any character but "\""`, `the end`. */
function describeNext(parse: Parse): string[] {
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
    if (characterBoundary(bytes, bytes.length) < bytes.length) return quotes(next, bytes, choices[0], forks)
    // Fixed text after a span is not part of what the span expects.
    const goesOn = !next.closable() && !next.accepted() && !startsLiteral(next)
    if (goesOn && choices.length === 1) return quotes(next, bytes, choices[0], forks)
    if (goesOn && forks > 0 && choices.length > 1 && choices.length <= FEW && choices.every(isLetter)) {
      return choices.flatMap((choice) => quotes(next, bytes, choice, forks - 1))
    }
  }
  return [JSON.stringify(displayBytes(Uint8Array.from(bytes.slice(0, characterBoundary(bytes, bytes.length)))).text)]
}

const isLetter = (byte: number): boolean => /[a-z]/i.test(String.fromCharCode(byte))

function startsLiteral({ threads: [{ step, state }] }: Parse): boolean {
  return step.op === "match" && step.literal !== undefined && state === step.start
}
