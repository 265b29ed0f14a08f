// A JSON Schema as llama.cpp's converter, which Ollama uses, can take it. The converter knows no `\d`, lazy quantifier
// or assertion, needs both anchors, and matches a pattern against the string as JSON writes it, escapes and all.
// What it cannot express is loosened here, since the answer is checked against the real grammar anyway.
import { RegExpParser, type AST } from "@eslint-community/regexpp"
import { ALL_CHARACTERS, includes, setOf, subtract, SURROGATES, unite } from "../matcher/regex/char-set.ts"
import type { CharSet } from "../matcher/regex/char-set.ts"
import { charactersOf } from "../matcher/regex/classes.ts"
import { mapSchema } from "./structured-output.ts"

/** llama.cpp refuses a grammar that repeats anything 2,000 times. */
const MAX_COUNT = 1000
const COUNT_KEYWORDS = ["minLength", "maxLength", "minItems", "maxItems"]

/** The characters that JSON escapes, with the letter that follows the backslash. */
const ESCAPES = { '"': '"', "\\": "\\", "\n": "n", "\r": "r", "\t": "t" }
const ESCAPED = unite([[0, 0x20], setOf('"\\')])
const ASTRAL: CharSet = [0x10000, 0x110000]

export function forLlamaCpp(schema: object): object {
  return mapSchema(schema, (part) => {
    const entries = Object.entries(part).filter(
      ([key, value]) => !(COUNT_KEYWORDS.includes(key) && Number(value) > MAX_COUNT),
    )
    const pattern = typeof part.pattern === "string" ? rewritePattern(part.pattern) : undefined
    return { ...Object.fromEntries(entries), pattern }
  }) as object
}

/** Undefined for a pattern in another dialect, which then goes unenforced by the server. */
function rewritePattern(source: string): string | undefined {
  for (const unicode of ["u", ""] as const) {
    try {
      const { alternatives } = new RegExpParser().parsePattern(source, 0, source.length, { unicode: unicode === "u" })
      return `^${new PatternRewriter(unicode).search(alternatives)}$`
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error
    }
  }
  return undefined
}

class PatternRewriter {
  readonly #unicode: "u" | ""

  constructor(unicode: "u" | "") {
    this.#unicode = unicode
  }

  /** A schema's pattern may match anywhere in the string, unless it has anchors. */
  search(alternatives: AST.Alternative[]): string {
    const margin = (element: AST.Element | undefined, anchor: "start" | "end"): string =>
      element && isAnchored(element, anchor) ? "" : `${writeSet(ALL_CHARACTERS)}*`
    const options = alternatives.map(
      ({ elements }) => margin(elements[0], "start") + this.#sequence(elements) + margin(elements.at(-1), "end"),
    )
    return `(${options.join("|")})`
  }

  #sequence(elements: AST.Element[]): string {
    return elements.map((element) => this.#element(element)).join("")
  }

  #element(element: AST.Element): string {
    switch (element.type) {
      case "Assertion":
      case "Backreference":
        return ""
      case "Group":
      case "CapturingGroup":
        return `(${element.alternatives.map(({ elements }) => this.#sequence(elements)).join("|")})`
      case "Quantifier": {
        const body = this.#element(element.element)
        return body && element.max > 0 ? body + writeCount(element) : ""
      }
      default: {
        const flags = { ignoreCase: false, multiline: false, dotAll: false, unicode: this.#unicode }
        const set = charactersOf(element, flags)
        // Without the flag u, a character beyond U+FFFF is matched as two surrogates.
        return writeSet(!this.#unicode && includes(set, SURROGATES) ? unite([set, ASTRAL]) : set)
      }
    }
  }
}

function isAnchored(element: AST.Element, anchor: "start" | "end"): boolean {
  if (element.type === "Assertion") return element.kind === anchor
  if (element.type !== "Group" && element.type !== "CapturingGroup") return false
  return element.alternatives.every(({ elements }) => {
    const edge = elements.at(anchor === "start" ? 0 : -1)
    return edge !== undefined && isAnchored(edge, anchor)
  })
}

function writeCount({ min, max }: AST.Quantifier): string {
  if (max <= MAX_COUNT) return min === 0 && max === 1 ? "?" : `{${min},${max}}`
  return min === 0 ? "*" : min === 1 ? "+" : `{${Math.min(min, MAX_COUNT)},}`
}

/** Always a class or a group, so that a quantifier can follow it. */
function writeSet(set: CharSet): string {
  const plain = subtract(set, unite([ESCAPED, SURROGATES]))
  const escapes = Object.entries(ESCAPES).filter(([character]) => includes(set, setOf(character)))
  const options = [
    ...(plain.length > 0 ? [writeClass(plain)] : []),
    ...(escapes.length > 0 ? [writeClass(setOf("\\")) + writeClass(setOf(escapes.map(([, letter]) => letter)))] : []),
  ]
  return plain.length > 0 && escapes.length === 0 ? options[0] : `(${options.join("|")})`
}

function writeClass(set: CharSet): string {
  let ranges = ""
  for (let at = 0; at < set.length; at += 2) {
    const [first, last] = [set[at], set[at + 1] - 1]
    ranges += first === last ? writeCharacter(first) : `${writeCharacter(first)}-${writeCharacter(last)}`
  }
  return `[${ranges}]`
}

function writeCharacter(code: number): string {
  const character = String.fromCodePoint(code)
  return code > 0xffff || /[A-Za-z0-9]/.test(character) ? character : `\\u${code.toString(16).padStart(4, "0")}`
}
