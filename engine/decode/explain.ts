// What the grammar allowed at a token, and why it masked a candidate. The append is read again from its trace, which
// needs no tokenizer or model.
import { EspalierError } from "../errors.ts"
import { isIgnoredRule, childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import { listBytes } from "../matcher/byte-set.ts"
import { compileByRule } from "../matcher/parser/compile.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { openSpans } from "../matcher/parser/threads.ts"
import type { Appended, Candidate, Token } from "../program/trace.ts"
import { fromHex } from "../text.ts"
import { bytesOf, characterLength, displayBytes, characterBoundary, sharedLength, type InputSymbol } from "./symbols.ts"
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

  const cursor = cursorAt(segment, token.draw)
  let { parse } = cursor
  let whole = { at: held.length, parse }
  for (let at = held.length; at < bytes.length; at++) {
    const next = parse.read(bytes[at])
    if (!(next instanceof Parse)) break
    parse = next
    if (characterBoundary(bytes, at + 1) === at + 1) whole = { at: at + 1, parse }
  }
  const expected = optionsAfter(cursor, bytes.subarray(held.length, whole.at)) ?? describeNext(whole.parse)
  return refuse(whole.at, { expected, sources: sourcesOf(whole.parse) })
}

/** The rest of each option that starts with `read`, where nothing but a `select`'s fixed text can follow. */
function optionsAfter(cursor: GrammarCursor, read: Uint8Array): string[] | undefined {
  const { span, options, hasRivals } = cursor.openSelect() ?? {}
  if (!span || hasRivals || childrenOf(span.rule.node).some(({ kind }) => kind !== "literal")) return undefined
  const fitting = [...options!.values()].filter(
    (rest) => sharedLength(rest, read) === Math.min(rest.length, read.length),
  )
  if (fitting.length === 0 || fitting.some(({ length }) => length <= read.length)) return undefined
  return atMost(fitting.map((rest) => quote([...rest.subarray(read.length, read.length + MAX_QUOTED_BYTES)])))
}

/** A `select` in which the model had a choice. */
export interface Choice {
  /** Those of fixed text. */
  options: string[]
  /** The first token that was sampled in it. A branch to another option starts there. */
  first: Token
  whole: boolean
}

/** The `select` that starts at this place in the segment's text, if any token was sampled in it. */
export function choiceAt(segment: Appended, from: number): Choice | undefined {
  const opening = splitOpening(segment.grammar)[0].length
  for (const [cursor, first] of reread(segment)) {
    const { span, options } = cursor.openSelect() ?? {}
    if (span?.rule.node.kind !== "select" || opening + cursor.textUpTo(span.from.length).length !== from) continue
    return { options: [...options!.keys()], first, whole: span.rule.node.whole === true }
  }
  return undefined
}

function cursorAt(segment: Appended, draw: number): GrammarCursor {
  for (const [cursor, token] of reread(segment)) if (token.draw === draw) return cursor
  throw new EspalierError("invalid-argument", "This token was not sampled in this append.")
}

/** Each sampled token in turn, with the cursor as it stood before it. */
function* reread(segment: Appended): Generator<[GrammarCursor, Token]> {
  const cursor = new GrammarCursor(Parse.of(compileByRule(splitOpening(segment.grammar)[1])), () => true)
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

export function sourcesOf({ threads }: Parse): RefusalSource[] {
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
  // Lark's ignored text may stand anywhere, so it says least.
  sources.sort((a, b) => Number(isIgnoredRule(a.rule)) - Number(isIgnoredRule(b.rule)))
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()]
}

const MAX_PHRASES = 12
const MAX_QUOTED_BYTES = 60
/** How many texts that start with one byte are spelled out. Past that, only what they share is. */
const MAX_QUOTES = 100
const FEW = 3
const PRINTABLE = Array.from({ length: 95 }, (_, index) => 0x20 + index)

/** What a parse allows next, in a few phrases for people: `"Yes"`, `0-9`, `any character but "\""`, `the end`. */
export function describeNext(parse: Parse): string[] {
  const bytes = listBytes(parse.nextBytes())
  const missing = PRINTABLE.filter((byte) => !bytes.includes(byte))
  const quoted = missing.map((byte) => JSON.stringify(String.fromCharCode(byte))).join(", ")
  const phrases =
    missing.length > 6 ? describeBytes(parse, bytes) : [`any printable character${quoted && ` but ${quoted}`}`]
  return [...atMost(phrases), ...parse.nextControls(), ...(parse.accepted() ? ["the end"] : [])]
}

function atMost(phrases: string[]): string[] {
  const more = phrases.length - MAX_PHRASES
  return more > 1 ? [...phrases.slice(0, MAX_PHRASES), `${more} more`] : phrases
}

function describeBytes(parse: Parse, bytes: number[]): string[] {
  const wide = bytes.filter((byte) => byte >= 0x80)
  const isAnyWide = wide.length > 16
  const phrases = rangesOf(parse, isAnyWide ? bytes.slice(0, -wide.length) : bytes).flatMap((range) => {
    if (range.length > 1) return `${String.fromCharCode(range[0])}-${String.fromCharCode(range.at(-1)!)}`
    const spelled = quotes(parse, [], range[0], { left: MAX_QUOTES }) ?? quotes(parse, [], range[0])!
    return spelled.map(quote)
  })
  return isAnyWide ? [...phrases, "characters beyond ASCII"] : phrases
}

/** Several neighbouring characters are a range if the same may follow each. Every other byte stands alone. */
function rangesOf(parse: Parse, bytes: number[]): number[][] {
  const runs: number[][] = []
  let last: string | undefined
  for (const byte of bytes) {
    const next = byte > 0x20 && byte < 0x80 ? parse.read(byte) : undefined
    const following = next instanceof Parse ? listBytes(next.nextBytes()).join() : undefined
    if (following !== undefined && following === last && runs.at(-1)!.at(-1) === byte - 1) runs.at(-1)!.push(byte)
    else runs.push([byte])
    last = following
  }
  return runs.flatMap((run) => (run.length > FEW ? [run] : run.map((byte) => [byte])))
}

/**
 * The texts that start with `byte`, as far as they are forced. With a `budget`, also through choices between words,
 * and undefined if there are more texts than it has left.
 */
function quotes(parse: Parse, before: number[], byte: number, budget?: { left: number }): number[][] | undefined {
  const bytes = [...before, byte]
  const next = parse.read(byte)
  if (next instanceof Parse && bytes.length < MAX_QUOTED_BYTES) {
    const choices = listBytes(next.nextBytes())
    const isInCharacter = characterBoundary(bytes, bytes.length) < bytes.length
    // Fixed text after a span is not part of what the span expects.
    const goesOn = isInCharacter || (!next.closable() && !next.accepted() && !startsLiteral(next))
    if (goesOn && choices.length === 1) return quotes(next, bytes, choices[0], budget)
    if (goesOn && budget && choices.length > 1 && areWords(next, choices)) {
      const all: number[][] = []
      for (const choice of choices) {
        const some = quotes(next, bytes, choice, budget)
        if (!some) return undefined
        all.push(...some)
      }
      return all
    }
    // Inside a character, one example will do.
    if (isInCharacter) return quotes(next, bytes, choices[0], budget)
  }
  return budget && --budget.left < 0 ? undefined : [bytes]
}

/** Whether a choice is one between words, and not of any character from a class. */
function areWords(parse: Parse, choices: number[]): boolean {
  const isOfWord = (byte: number): boolean => byte >= 0x80 || /[\w "'.-]/.test(String.fromCharCode(byte))
  return choices.length <= 26 && choices.every(isOfWord) && rangesOf(parse, choices).length === choices.length
}

function quote(bytes: number[]): string {
  const { text } = displayBytes(Uint8Array.from(bytes.slice(0, characterBoundary(bytes, bytes.length))))
  return JSON.stringify(bytes.length < MAX_QUOTED_BYTES ? text : `${text}…`)
}

function startsLiteral({ threads: [{ step, state }] }: Parse): boolean {
  return step.op === "match" && step.literal !== undefined && state === step.start
}
