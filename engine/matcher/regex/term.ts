// Regular expressions as hash-consed terms. The constructors simplify, which keeps a term's derivatives few.
import { spend } from "../budget.ts"
import { type Counts, joinRanges } from "../counts.ts"
import { reserve, StateTable } from "../state-table.ts"
import { ALL_CHARACTERS, type CharSet, includes, invert, overlaps, SURROGATES, unite } from "./char-set.ts"

/** What came before a place in the text, as one bit. It is all that `^` and `\b` need to know. */
export const Before = { start: 1, lineBreak: 2, word: 4, foldedWord: 8, other: 16, any: 31 } as const

export type TermShape =
  | { kind: "characters"; set: CharSet }
  | { kind: "concat"; head: Term; tail: Term }
  | { kind: "repeat"; item: Term; min: number; max: number }
  | { kind: "union"; terms: Term[] }
  /** Matches no text, where what came before is among `before`. */
  | { kind: "behind"; before: number }
  /** Matches no text, where all the rest of the text matches `body`. */
  | { kind: "ahead"; body: Term }
  // The kinds below speak of all the rest of the text, so nothing is ever concatenated after them.
  | { kind: "intersection"; terms: Term[] }
  | { kind: "complement"; body: Term }
  /** `body`, told what came before it. */
  | { kind: "after"; before: number; body: Term }
  /** `body` reads UTF-16 units, as a pattern without the `u` flag does. */
  | { kind: "utf16"; body: Term }

/** A function of every code point: it gives `targets[i]` from `starts[i]` up to the next start. */
export interface Derivatives {
  starts: number[]
  targets: Term[]
}

/** The code points `from` to `to`, inclusive, lead to `target`. */
export interface Move {
  from: number
  to: number
  target: Term
}

let termsMade = 0

/** A set of strings, and so also a state of an automaton over code points. */
export class Term {
  readonly id: number = termsMade++
  readonly shape: TermShape
  /** The `Before` bits after which it matches the end of the text. */
  acceptsAfter = 0
  /** Bounds on the length of a match. */
  minLength = 0
  maxLength = Infinity
  looksBehind = false
  looksAhead = false
  readsSurrogates = false
  /** Whether it holds a repeat that counts past one. */
  isCounted = false
  /** The length of a text that its shape alone shows to match, in any surroundings. Infinity if it shows none. */
  knownLength = Infinity
  /** Whether some text matches, once a search has found out. */
  live: boolean | undefined = undefined
  derivatives: Derivatives | undefined = undefined
  moves: readonly Move[] | undefined = undefined
  counts: Counts | undefined = undefined

  constructor(shape: TermShape) {
    this.shape = shape
    describe(this)
  }

  get accepts(): boolean {
    return this.acceptsAfter !== 0
  }

  forget(): void {
    this.derivatives = this.moves = this.counts = undefined
  }
}

const table = new StateTable<string, Term>()

export const NOTHING = new Term({ kind: "characters", set: [] })
export const EMPTY = new Term({ kind: "behind", before: Before.any })
export const ANY_CHARACTER = new Term({ kind: "characters", set: ALL_CHARACTERS })
export const ANYTHING = new Term({ kind: "repeat", item: ANY_CHARACTER, min: 0, max: Infinity })
/** Matches nothing, but passes for a term that has a match: the texts before it are allowed, and lead nowhere. */
export const CUT: Term = Object.assign(new Term({ kind: "characters", set: [] }), { knownLength: 1 })

export function characters(set: CharSet): Term {
  if (set.length === 0) return NOTHING
  if (includes(set, ALL_CHARACTERS)) return ANY_CHARACTER
  return intern(`[${set.join()}`, { kind: "characters", set })
}

export function concat(head: Term, tail: Term): Term {
  if (head === NOTHING || tail === NOTHING) return NOTHING
  if (head === EMPTY) return tail
  if (tail === EMPTY) return head
  if (tail === ANYTHING && head.accepts && !head.looksAhead && !head.looksBehind) return ANYTHING
  // Lookaheads at one place become one, or a loop that holds one would pile them up.
  const [first, second] = [head.shape, tail.shape]
  if (first.kind === "concat" && first.head.shape.kind === "ahead") return concat(first.head, concat(first.tail, tail))
  if (first.kind === "ahead") {
    if (second.kind === "ahead") return ahead(intersection([first.body, second.body]))
    if (second.kind === "concat" && second.head.shape.kind === "ahead") {
      return concat(concat(head, second.head), second.tail)
    }
  }
  return intern(`${head.id}.${tail.id}`, { kind: "concat", head, tail })
}

export function sequence(terms: readonly Term[]): Term {
  return terms.reduceRight((tail, head) => concat(head, tail), EMPTY)
}

export function repeat(item: Term, min: number, max: number): Term {
  if (min > max) return NOTHING
  if (max === 0 || item === EMPTY) return EMPTY
  if (item === NOTHING) return min === 0 ? EMPTY : NOTHING
  if (item.accepts && !item.looksAhead && !item.looksBehind) min = 0
  if (min === 1 && max === 1) return item
  if (item === ANY_CHARACTER && min === 0 && max === Infinity) return ANYTHING
  // Two counters become one where the totals have no gaps: (a{1,3}){2,4} is a{2,12}.
  const inner = item.shape
  if (inner.kind === "repeat" && (min === max || inner.min * (min + 1) <= times(inner.max, min) + 1)) {
    return repeat(inner.item, times(inner.min, min), inner.max * max)
  }
  return intern(`${item.id}{${min},${max}`, { kind: "repeat", item, min, max })
}

export function union(members: readonly Term[]): Term {
  const terms = joinCounts(flatten("union", members, NOTHING))
  if (terms.includes(ANYTHING)) return ANYTHING
  if (terms.length <= 1) return terms[0] ?? NOTHING
  return intern(keyOf("|", terms), { kind: "union", terms })
}

export function intersection(members: readonly Term[]): Term {
  const terms = flatten("intersection", members, ANYTHING)
  if (terms.includes(NOTHING)) return NOTHING
  if (terms.length <= 1) return terms[0] ?? ANYTHING
  // Runs of characters meet in a run: [a-z]+ of at most 64 characters is [a-z]{1,64}.
  if (terms.every(asRun)) {
    const runs = terms.map((term) => asRun(term)!)
    const set = invert(unite(runs.map((run) => invert(run.set))))
    return repeat(characters(set), Math.max(...runs.map((run) => run.min)), Math.min(...runs.map((run) => run.max)))
  }
  const term = intern(keyOf("&", terms), { kind: "intersection", terms })
  return term.minLength > term.maxLength ? NOTHING : term
}

export function complement(body: Term): Term {
  if (body === NOTHING) return ANYTHING
  if (body === ANYTHING) return NOTHING
  return body.shape.kind === "complement" ? body.shape.body : intern(`!${body.id}`, { kind: "complement", body })
}

export function behind(before: number): Term {
  return intern(`<${before}`, { kind: "behind", before })
}

export function ahead(body: Term): Term {
  if (body === NOTHING) return NOTHING
  return body === ANYTHING ? EMPTY : intern(`>${body.id}`, { kind: "ahead", body })
}

export function after(before: number, body: Term): Term {
  return body.looksBehind ? intern(`${before}@${body.id}`, { kind: "after", before, body }) : body
}

export function utf16(body: Term): Term {
  return body.readsSurrogates && body !== ANYTHING ? intern(`u${body.id}`, { kind: "utf16", body }) : body
}

/** The term as `[set]{min,max}`, if it is that. */
export function asRun({ shape }: Term): { set: CharSet; min: number; max: number } | undefined {
  if (shape.kind !== "repeat" || shape.item.shape.kind !== "characters") return undefined
  return { set: shape.item.shape.set, min: shape.min, max: shape.max }
}

/** The terms that `term` is a sequence of. */
export function factorsOf(term: Term): Term[] {
  const factors: Term[] = []
  for (const pending = [term]; pending.length > 0;) {
    const next = pending.pop()!
    // A stretch with no counts stays whole, however long it is.
    if (next.shape.kind === "concat" && next.isCounted) pending.push(next.shape.tail, next.shape.head)
    else factors.push(next)
  }
  spend(factors.length)
  return factors
}

export function countsOf(term: Term): Counts {
  if (term.counts) return term.counts
  if (term.shape.kind === "utf16") {
    const { form, ranges } = countsOf(term.shape.body)
    return (term.counts = { form: `u${form}`, ranges })
  }
  let form = ""
  const ranges: number[] = []
  for (const { id, shape } of factorsOf(term)) {
    form += shape.kind === "repeat" ? `${shape.item.id}*` : `${id}.`
    if (shape.kind === "repeat") ranges.push(shape.min, shape.max)
  }
  reserve(96 + form.length + 8 * ranges.length)
  return (term.counts = { form, ranges })
}

/** Makes one of the members of a union that differ only in counts, where it can: xa{0,9} and xa{0,8} are the first. */
function joinCounts(terms: Term[]): Term[] {
  if (terms.length < 2 || !terms.some((term) => term.isCounted)) return terms
  const kept: Term[] = []
  const byForm = new Map<string, Term[]>()
  for (let term of terms) {
    if (!term.isCounted || term.shape.kind === "utf16") {
      kept.push(term)
      continue
    }
    const { form } = countsOf(term)
    const alike = byForm.get(form) ?? []
    spend(1 + alike.length / 4)
    for (let at = 0; at < alike.length; at++) {
      const [own, other] = [countsOf(term), countsOf(alike[at])]
      const ranges = own.form === other.form && joinRanges(own.ranges, other.ranges)
      if (!ranges) continue
      if (ranges !== own.ranges) term = ranges === other.ranges ? alike[at] : withRanges(term, ranges)
      alike.splice(at, 1)
      at = -1
    }
    alike.push(term)
    byForm.set(form, alike)
  }
  for (const alike of byForm.values()) for (const term of alike) kept.push(term)
  return kept.length === terms.length ? terms : flatten("union", kept, NOTHING)
}

function withRanges(term: Term, ranges: readonly number[]): Term {
  let at = 0
  return sequence(
    factorsOf(term).map((factor) =>
      factor.shape.kind === "repeat" ? repeat(factor.shape.item, ranges[at++], ranges[at++]) : factor,
    ),
  )
}

function intern(key: string, shape: TermShape): Term {
  spend(8)
  return table.get(key) ?? table.add(key, new Term(shape), 320 + 3 * key.length)
}

function keyOf(operator: string, terms: Term[]): string {
  return terms.reduce((key, term) => key + operator + term.id, "")
}

/** The members of a union or intersection in their one order, each once. */
function flatten(kind: "union" | "intersection", members: readonly Term[], neutral: Term): Term[] {
  const terms: Term[] = []
  for (const member of members) {
    if (member.shape.kind === kind) for (const term of member.shape.terms) terms.push(term)
    else if (member !== neutral) terms.push(member)
  }
  if (terms.length <= 1) return terms
  spend(2 * terms.length)
  return terms.sort((a, b) => a.id - b.id).filter((term, index) => index === 0 || term !== terms[index - 1])
}

/** A product in which nothing, endlessly repeated, is nothing. */
function times(a: number, b: number): number {
  return a === 0 || b === 0 ? 0 : a * b
}

/** The known length of `term`, where `bounds` asks only for a length and allows that one. */
function lengthWithin({ knownLength }: Term, { shape }: Term): number {
  const fits =
    shape.kind === "repeat" && shape.item === ANY_CHARACTER && knownLength >= shape.min && knownLength <= shape.max
  return fits ? knownLength : Infinity
}

/** Fills in what follows from a new term's parts. */
function describe(term: Term): void {
  const { shape } = term
  switch (shape.kind) {
    case "characters":
      term.minLength = term.maxLength = 1
      term.readsSurrogates = overlaps(shape.set, SURROGATES)
      if (!includes(SURROGATES, shape.set)) term.knownLength = 1
      break
    case "concat":
      inherit(term, shape.head)
      inherit(term, shape.tail)
      term.acceptsAfter = shape.head.acceptsAfter & shape.tail.acceptsAfter
      term.minLength = shape.head.minLength + shape.tail.minLength
      term.maxLength = shape.head.maxLength + shape.tail.maxLength
      term.knownLength = shape.head.knownLength + shape.tail.knownLength
      break
    case "repeat":
      inherit(term, shape.item)
      term.isCounted ||= shape.min > 1 || (shape.max > 1 && shape.max < Infinity)
      term.acceptsAfter = shape.min === 0 ? Before.any : shape.item.acceptsAfter
      term.minLength = times(shape.item.minLength, shape.min)
      term.maxLength = times(shape.item.maxLength, shape.max)
      term.knownLength = times(shape.item.knownLength, shape.min)
      break
    case "union":
      term.minLength = Infinity
      term.maxLength = 0
      for (const part of shape.terms) {
        inherit(term, part)
        term.acceptsAfter |= part.acceptsAfter
        term.minLength = Math.min(term.minLength, part.minLength)
        term.maxLength = Math.max(term.maxLength, part.maxLength)
        term.knownLength = Math.min(term.knownLength, part.knownLength)
      }
      break
    case "intersection":
      term.acceptsAfter = Before.any
      for (const part of shape.terms) {
        inherit(term, part)
        term.acceptsAfter &= part.acceptsAfter
        term.minLength = Math.max(term.minLength, part.minLength)
        term.maxLength = Math.min(term.maxLength, part.maxLength)
      }
      if (shape.terms.length === 2)
        term.knownLength = Math.min(
          lengthWithin(shape.terms[0], shape.terms[1]),
          lengthWithin(shape.terms[1], shape.terms[0]),
        )
      break
    case "complement":
      inherit(term, shape.body)
      term.acceptsAfter = Before.any & ~shape.body.acceptsAfter
      break
    case "behind":
      term.acceptsAfter = shape.before
      term.maxLength = 0
      term.looksBehind = shape.before !== Before.any
      if (!term.looksBehind) term.knownLength = 0
      break
    case "ahead":
      inherit(term, shape.body)
      term.looksAhead = true
      term.acceptsAfter = shape.body.acceptsAfter
      term.maxLength = 0
      break
    case "after":
    case "utf16":
      inherit(term, shape.body)
      term.looksBehind = false
      term.acceptsAfter = shape.body.acceptsAfter & (shape.kind === "after" ? shape.before : Before.any) && Before.any
      term.minLength = shape.body.minLength / (shape.kind === "utf16" ? 2 : 1)
      term.maxLength = shape.body.maxLength
      term.knownLength = shape.body.knownLength
  }
}

function inherit(term: Term, part: Term): void {
  term.looksBehind ||= part.looksBehind
  term.looksAhead ||= part.looksAhead
  term.readsSurrogates ||= part.readsSurrogates
  term.isCounted ||= part.isCounted
}
