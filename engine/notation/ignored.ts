// What `%ignore` lets stand before each terminal of a Lark grammar.
import type { AST } from "@eslint-community/regexpp"
import { type CharSet, includes, invert, single, SPACES, subtract, unite } from "../matcher/regex/char-set.ts"
import { charactersOf } from "../matcher/regex/classes.ts"
import { alternativesOf } from "./terminal.ts"

/** The most ignored whitespace in a row, or a model could write it for ever. */
const MAX_IGNORED_WHITESPACE = 64

const FLAGS = { ignoreCase: false, multiline: false, dotAll: false, unicode: "v" } as const
const WHITESPACE = unite([SPACES, [0x85, 0x86]])

/** One of the things that may be ignored, any number of times and in any order. */
interface IgnoredText {
  source: string
  isBlank: boolean
  /** The class whose repeat it ends with. Lark takes all of those, so a comment cannot end before its line does. */
  tail?: { source: string; characters: CharSet }
  /** What may follow that repeat or be left out, as the line break in `#.*\n?`. It is not in `source`. */
  ending?: string
}

export class Ignored {
  readonly #texts: IgnoredText[]
  readonly #once?: string

  constructor(sources: string[], { once }: { once: boolean }) {
    this.#texts = sources.flatMap((source) => alternativesOf(source).flatMap((each) => split(each.elements)))
    if (once) this.#once = `(?:${this.#joinOnce(sources)})?`
  }

  /** The pattern for all that may be ignored before a terminal that starts with one of `first`, or before the end. */
  before(first?: CharSet): string {
    if (this.#once) return this.#once
    const swallows = ({ tail }: IgnoredText): boolean => !!first?.length && !!tail && includes(tail.characters, first)
    const blanks = this.#texts.filter(({ isBlank }) => isBlank)
    const comments = this.#texts
      .filter(({ isBlank }) => !isBlank)
      .map((text) => {
        const { source, tail, ending = "" } = text
        return source + (tail ? `(?!${tail.source}${swallows(text) ? "|$" : ""})` : "") + ending
      })
    const blank =
      blanks.length > 0
        ? `(?:${blanks.map(({ source }) => bounded(source)).join("|")}){0,${MAX_IGNORED_WHITESPACE}}`
        : ""
    const mayEndBlank = !blanks.every(swallows)
    if (comments.length === 0) return mayEndBlank ? blank : ""
    return mayEndBlank ? `${blank}(?:(?:${comments.join("|")})${blank})*` : `(?:${blank}(?:${comments.join("|")}))*`
  }

  /** A comment's last class, if it takes some of the `first` characters but not all. `taken` are those that it does. */
  overlap(first: CharSet): { source: string; taken: CharSet } | undefined {
    for (const { isBlank, tail } of this.#once ? [] : this.#texts) {
      if (isBlank || !tail || includes(tail.characters, first)) continue
      const taken = subtract(unite([first]), invert(tail.characters))
      // A line break reads the same whoever takes its carriage return.
      if (!includes(single(0x0d), taken)) return { source: tail.source, taken }
    }
    return undefined
  }

  #joinOnce(sources: string[]): string {
    const source = sources.join("|")
    return this.#texts.every(({ isBlank }) => isBlank) ? bounded(source) : source
  }
}

/** Takes off the groups and repeats around a pattern, which add nothing where all of it may be repeated. */
function split(elements: AST.Element[]): IgnoredText[] {
  const [only] = elements.length === 1 ? elements : []
  if (only?.type === "Group" && !only.modifiers) return only.alternatives.flatMap((each) => split(each.elements))
  const tail = tailOf(elements.at(-1))
  if (only?.type === "Quantifier" && only.min <= 1 && only.max > 0) {
    return split([only.element]).map((text) => ({ ...text, tail: text.isBlank ? tail : text.tail }))
  }
  if (elements.every(isBlank)) return [{ source: sourceOf(elements), isBlank: true, tail }]
  const end = elements.findLastIndex((element) => !isOptionalBlank(element)) + 1
  const earlier = tailOf(elements[end - 1])
  if (!earlier) return [{ source: sourceOf(elements), isBlank: false, tail }]
  const [source, ending] = [elements.slice(0, end), elements.slice(end)].map(sourceOf)
  return [{ source, isBlank: false, tail: earlier, ending }]
}

const sourceOf = (elements: AST.Element[]): string => elements.map(({ raw }) => raw).join("")

function isOptionalBlank(element: AST.Element): boolean {
  if (element.type === "Group") return element.alternatives.every(({ elements }) => elements.every(isOptionalBlank))
  return element.type === "Quantifier" && element.min === 0 && isBlank(element)
}

function tailOf(last: AST.Element | undefined, isRepeated = false): IgnoredText["tail"] {
  if (last?.type === "Quantifier") return last.max === Infinity ? tailOf(last.element, true) : undefined
  if (last?.type === "Group") {
    const options = last.alternatives.map(({ elements }) => elements)
    if (!isRepeated) return options.length === 1 ? tailOf(options[0].at(-1)) : undefined
    const tails = options.flatMap((elements) => (elements.length === 1 && tailOf(elements[0], true)) || [])
    if (tails.length === 0) return undefined
    return {
      source: tails.map(({ source }) => source).join("|"),
      characters: unite(tails.map((tail) => tail.characters)),
    }
  }
  const characters = isRepeated && last && charactersIn(last)
  return characters ? { source: last.raw, characters } : undefined
}

function isBlank(element: AST.Element): boolean {
  if (element.type === "Quantifier") return isBlank(element.element)
  if (element.type === "Group") return element.alternatives.every(({ elements }) => elements.every(isBlank))
  return includes(WHITESPACE, charactersIn(element) ?? [])
}

function charactersIn(element: AST.Element): CharSet | undefined {
  const { type } = element
  return type === "Character" || type === "CharacterClass" || type === "CharacterSet"
    ? charactersOf(element, FLAGS)
    : undefined
}

/** A pattern of whitespace, in which `*` and `+` can only be repeats, with a bound on each. */
function bounded(source: string): string {
  return source.replace(/\*|\+|\{(\d+),\}/g, (repeat, least = repeat === "+" ? 1 : 0) => {
    return `{${least},${Math.max(Number(least), MAX_IGNORED_WHITESPACE)}}`
  })
}
