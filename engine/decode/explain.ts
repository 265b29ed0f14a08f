// Why the grammar masked a candidate. The append is read again from its trace, which needs no tokenizer or model.
import type { GrammarNode } from "../grammar/nodes.ts"
import { Parse } from "../matcher/parser/parse.ts"
import type { Letter } from "../matcher/parser/steps.ts"
import { openSpans } from "../matcher/parser/threads.ts"
import type { Appended, Candidate, Token } from "../program/trace.ts"
import { describeNext } from "./describe-next.ts"
import { bytesOf, characterLength, fromHex, spell, wholeUpTo } from "./letters.ts"
import { Reading, splitOpening } from "./reading.ts"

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
}

/** Undefined if the candidate was allowed in the place of `token`, a sampled token of the segment. */
export function explain(segment: Appended, token: Token, candidate: Candidate): Refusal | undefined {
  if (candidate.allowed || token.draw === undefined) return undefined
  const held = token.heldBack ? fromHex(token.heldBack) : tokenBytes(token).subarray(0, token.healed ?? 0)
  const bytes = candidate.bytes === undefined ? bytesOf(candidate.text) : fromHex(candidate.bytes)
  const refuse = (at: number, reasons: Pick<Refusal, "expected" | "sources">): Refusal => {
    if (bytes.length === 0) return { fits: "", offending: candidate.text, rest: "", ...reasons }
    const end = at + characterLength(bytes[at])
    const [fits, offending, rest] = [bytes.subarray(0, at), bytes.subarray(at, end), bytes.subarray(end)].map(spell)
    return { fits: fits.text, offending: offending.text, rest: rest.text, ...reasons }
  }

  const differs = held.findIndex((byte, at) => byte !== bytes[at])
  if (differs >= 0) {
    const at = wholeUpTo(bytes, differs)
    return refuse(at, { expected: [JSON.stringify(spell(held.subarray(at)).text)], sources: [{ kind: "literal" }] })
  }

  let parse = readUpTo(segment, token.draw)
  let whole = { at: held.length, parse }
  for (let at = held.length; at < bytes.length; at++) {
    const next = parse.read(bytes[at])
    if (!(next instanceof Parse)) break
    parse = next
    if (wholeUpTo(bytes, at + 1) === at + 1) whole = { at: at + 1, parse }
  }
  return refuse(whole.at, { expected: describeNext(whole.parse), sources: sourcesOf(whole.parse) })
}

function readUpTo(segment: Appended, draw: number): Parse {
  const reading = new Reading(splitOpening(segment.grammar)[1], () => true)
  const endTokens = new Set(segment.dropped.filter(({ why }) => why === "end").map(({ token }) => token))
  const earlier = [...segment.tokens, ...segment.dropped.map(({ token }) => token)]
    .filter((token) => token.draw !== undefined && token.draw < draw)
    .sort((a, b) => a.draw! - b.draw!)
  reading.advance()
  for (const token of earlier) {
    const healed = token.healed ?? 0
    const letters: Iterable<Letter> = token.control ? [token.raw ?? token.text] : tokenBytes(token).subarray(healed)
    if (endTokens.has(token)) reading.closeInnermost()
    else reading.draw(letters, token.heldBack ? fromHex(token.heldBack).length - healed : 0)
    reading.advance()
  }
  return reading.parse
}

function tokenBytes({ bytes, raw, text }: Token): Uint8Array {
  return bytes ? fromHex(bytes) : bytesOf(raw ?? text)
}

function sourcesOf({ threads }: Parse): RefusalSource[] {
  const sources = threads
    .filter(({ step }) => step.op !== "accept")
    .map(({ state, scope }): RefusalSource => {
      const nodes = Array.from(openSpans(scope), ({ rule }) => rule.node)
      const node = nodes.at(0)
      const name = nodes.find((outer) => outer.name)?.name
      const pattern = node && "pattern" in node ? node.pattern?.source : undefined
      const path = state?.path()
      return {
        kind: node?.kind ?? "literal",
        ...(name && { name }),
        ...(pattern && { pattern }),
        ...(path && { path }),
      }
    })
  return [...new Map(sources.map((source) => [JSON.stringify(source), source])).values()]
}
