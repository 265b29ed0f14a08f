// Texts to try on a function that only the matches of a regex will reach.
import { type AST, parseRegExpLiteral } from "@eslint-community/regexpp"
import { lehmer } from "../../math.ts"
import { someOf } from "./patterns.ts"

const TRIES = 24
const MAX_LENGTH = 2000
/** How far a repeat may go beyond its least count. */
const MORE_REPEATS = [0, 1, 2, 3, 8]

/** Picks an index below `count`. */
type Choose = (count: number) => number

/** The same texts each time. Assertions are passed over, so some may not match. */
export function examplesOf(regex: RegExp): string[] {
  const { alternatives } = parseRegExpLiteral(regex).pattern
  const members = new Map<AST.Element, string[]>()

  function write(options: AST.Alternative[], choose: Choose): string {
    return options[choose(options.length)].elements.map((element) => writeElement(element, choose)).join("")
  }

  function writeElement(element: AST.Element, choose: Choose): string {
    switch (element.type) {
      case "Assertion":
      case "Backreference":
        return ""
      case "CapturingGroup":
      case "Group":
        return write(element.alternatives, choose)
      case "Quantifier": {
        const count = Math.min(element.min + MORE_REPEATS[choose(MORE_REPEATS.length)], element.max, MAX_LENGTH)
        let text = ""
        for (let done = 0; done < count && text.length < MAX_LENGTH; done++)
          text += writeElement(element.element, choose)
        return text
      }
      default: {
        const characters = members.get(element) ?? someOf(element, regex.flags)
        members.set(element, characters)
        return characters[choose(characters.length)] ?? ""
      }
    }
  }

  const next = lehmer(1)
  const scattered: Choose = (count) => next() % count
  const ways: Choose[] = [() => 0, (count) => count - 1, ...Array<Choose>(TRIES).fill(scattered)]
  return [...new Set(ways.map((choose) => write(alternatives, choose)))]
}
