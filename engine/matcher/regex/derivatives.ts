// Brzozowski's derivatives, for all code points at once: what is left of a term to match after each first character.
import { EspalierError } from "../../errors.ts"
import { spend } from "../budget.ts"
import { reserve } from "../state-table.ts"
import {
  type CharSet,
  CODE_POINT_END,
  FIRST_ASTRAL,
  FIRST_HIGH_SURROGATE,
  FIRST_LOW_SURROGATE,
  FOLDED_WORD_CHARACTERS,
  LINE_BREAKS,
  SURROGATE_END,
  WORD_CHARACTERS,
} from "./char-set.ts"
import {
  after,
  ahead,
  ANYTHING,
  Before,
  complement,
  concat,
  type Derivatives,
  EMPTY,
  intersection,
  NOTHING,
  repeat,
  type Term,
  union,
  utf16,
} from "./term.ts"

const MAX_DEPTH = 1000
const NONE: Derivatives = { starts: [0], targets: [NOTHING] }
const BEFORE_SETS = [LINE_BREAKS, WORD_CHARACTERS, FOLDED_WORD_CHARACTERS].map(ofSet)

let depth = 0

/** `before` matters only to a term that looks behind; the others' derivatives are memoised. */
export function derivativesOf(term: Term, before: number = Before.start): Derivatives {
  if (term.derivatives) return term.derivatives
  if (depth === MAX_DEPTH) throw new EspalierError("limit", "A regex is nested too deeply.")
  depth++
  try {
    const derivatives = derive(term, before)
    if (!term.looksBehind) {
      reserve(160 + 16 * derivatives.starts.length)
      term.derivatives = derivatives
    }
    return derivatives
  } finally {
    depth--
  }
}

/** Calls `visit` for each stretch of the code points from `from` up to `end` that has one derivative. */
export function eachStretch(
  { starts, targets }: Derivatives,
  from: number,
  end: number,
  visit: (from: number, end: number, target: Term) => void,
): void {
  for (let index = 0; index < starts.length && starts[index] < end; index++) {
    const stretchEnd = index + 1 < starts.length ? starts[index + 1] : CODE_POINT_END
    if (stretchEnd > from) visit(Math.max(starts[index], from), Math.min(stretchEnd, end), targets[index])
  }
}

/** What all the rest of the text must match, for the sake of lookaheads, if a match of `term` is to end here. */
export function conditionToEnd(term: Term): Term {
  const { shape } = term
  const [body, before] = shape.kind === "after" ? [shape.body, shape.before] : [term, Before.start]
  return after(before, whenEmpty(body, before))
}

function derive(term: Term, before: number): Derivatives {
  const { shape } = term
  switch (shape.kind) {
    case "characters":
      return ofSet(shape.set)
    case "behind":
    case "ahead":
      return NONE
    case "union":
      return combine(
        shape.terms.map((part) => derivativesOf(part, before)),
        union,
      )
    case "intersection":
      return combine(
        shape.terms.map((part) => derivativesOf(part, before)),
        intersection,
      )
    case "complement":
      return map(derivativesOf(shape.body, before), complement)
    case "concat": {
      const begun = inHead(shape.head, shape.tail, before)
      const condition = whenEmpty(shape.head, before)
      return condition === NOTHING
        ? begun
        : combine([begun, provided(condition, derivativesOf(shape.tail, before), before)], union)
    }
    case "repeat": {
      const { item, min, max } = shape
      const counted = inHead(item, repeat(item, Math.max(min - 1, 0), max - 1), before)
      // An item that is empty only in some places, as in (\b|a){3}, can make up the minimum in those.
      const condition = min > 1 ? whenEmpty(item, before) : NOTHING
      if (condition === NOTHING) return counted
      return combine([counted, provided(condition, inHead(item, repeat(item, 0, max - 1), before), before)], union)
    }
    case "after":
      return combine([derivativesOf(shape.body, shape.before), ...BEFORE_SETS], ([rest, lineBreak, word, folded]) => {
        if (lineBreak === EMPTY) return after(Before.lineBreak, rest)
        if (word === EMPTY) return after(Before.word, rest)
        return after(folded === EMPTY ? Before.foldedWord : Before.other, rest)
      })
    case "utf16":
      return map(joinSurrogates(derivativesOf(shape.body, before)), utf16)
  }
}

/** The derivatives of `head` and then `tail` in which `head` reads the character. */
function inHead(head: Term, tail: Term, before: number): Derivatives {
  return map(derivativesOf(head, before), (rest) => followed(rest, tail))
}

/** As `concat`, but ways that count stay members of the outermost union, where their counts can be compared. */
function followed(head: Term, tail: Term): Term {
  if (head.shape.kind !== "union" || !head.isCounted || !tail.isCounted || head.looksAhead) return concat(head, tail)
  return union(head.shape.terms.map((way) => concat(way, tail)))
}

/** What all the rest of the text must match for `term` to match nothing here. */
function whenEmpty(term: Term, before: number): Term {
  if (!term.looksAhead) return term.acceptsAfter & before ? ANYTHING : NOTHING
  if (term.minLength > 0) return NOTHING
  spend(1)
  const { shape } = term
  switch (shape.kind) {
    case "ahead":
      return shape.body
    case "concat":
      return intersection([whenEmpty(shape.head, before), whenEmpty(shape.tail, before)])
    case "union":
      return union(shape.terms.map((part) => whenEmpty(part, before)))
    case "repeat":
      return shape.min === 0 ? ANYTHING : whenEmpty(shape.item, before)
    default:
      throw new Error(`Nothing can follow a term of kind ${shape.kind}.`)
  }
}

/** Carries what is left of a condition along, as a lookahead. */
function provided(condition: Term, derivatives: Derivatives, before: number): Derivatives {
  if (condition === ANYTHING) return derivatives
  return combine([derivativesOf(condition, before), derivatives], ([pending, rest]) => concat(ahead(pending), rest))
}

/** From derivatives by UTF-16 unit to derivatives by code point: an astral one takes two steps. */
function joinSurrogates(byUnit: Derivatives): Derivatives {
  const joined: Derivatives = { starts: [], targets: [] }
  eachStretch(byUnit, 0, FIRST_ASTRAL, (from, _, target) => extend(joined, from, target))
  eachStretch(byUnit, FIRST_HIGH_SURROGATE, FIRST_LOW_SURROGATE, (firstHigh, highEnd, halfway) => {
    const lows: [number, Term][] = []
    eachStretch(derivativesOf(halfway), FIRST_LOW_SURROGATE, SURROGATE_END, (low, _, target) =>
      lows.push([low, target]),
    )
    for (let high = firstHigh; high < (lows.length === 1 ? firstHigh + 1 : highEnd); high++) {
      const block = FIRST_ASTRAL + (high - FIRST_HIGH_SURROGATE) * 0x400
      spend(lows.length)
      for (const [low, target] of lows) extend(joined, block + low - FIRST_LOW_SURROGATE, target)
    }
  })
  return joined
}

function ofSet(set: CharSet): Derivatives {
  const derivatives: Derivatives = set[0] === 0 ? { starts: [], targets: [] } : { starts: [0], targets: [NOTHING] }
  set.forEach((start, index) => start < CODE_POINT_END && extend(derivatives, start, index % 2 ? NOTHING : EMPTY))
  return derivatives
}

function map({ starts, targets }: Derivatives, change: (target: Term) => Term): Derivatives {
  spend(starts.length + 4)
  const mapped: Derivatives = { starts: [], targets: [] }
  const changed: Term[] = []
  for (let index = 0; index < starts.length; index++) {
    // The ranges of a class alternate between two targets.
    changed.push(index >= 2 && targets[index] === targets[index - 2] ? changed[index - 2] : change(targets[index]))
    extend(mapped, starts[index], changed[index])
  }
  return mapped
}

function combine(parts: Derivatives[], join: (targets: Term[]) => Term): Derivatives {
  const combined: Derivatives = { starts: [], targets: [] }
  const places = parts.map(() => 0)
  const targets = parts.map(() => NOTHING)
  // Many stretches have the same targets, so a few are remembered, each followed by what they joined into.
  const joined: Term[] = []
  for (let start = 0; start < CODE_POINT_END;) {
    spend(2 + parts.length / 4)
    let end = CODE_POINT_END
    for (let index = 0; index < parts.length; index++) {
      const part = parts[index]
      if (part.starts[places[index]] === start) targets[index] = part.targets[places[index]++]
      if (places[index] < part.starts.length) end = Math.min(end, part.starts[places[index]])
    }
    extend(combined, start, recall(joined, targets) ?? remember(joined, targets, join(targets)))
    start = end
  }
  return combined
}

function recall(joined: Term[], targets: Term[]): Term | undefined {
  for (let at = 0; at < joined.length; at += targets.length + 1) {
    let same = 0
    while (same < targets.length && joined[at + same] === targets[same]) same++
    if (same === targets.length) return joined[at + same]
  }
  return undefined
}

function remember(joined: Term[], targets: Term[], result: Term): Term {
  if (joined.length + targets.length < 60) joined.push(...targets, result)
  return result
}

function extend({ starts, targets }: Derivatives, start: number, target: Term): void {
  if (targets.length > 0 && targets[targets.length - 1] === target) return
  starts.push(start)
  targets.push(target)
}
