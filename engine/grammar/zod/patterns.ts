// A JavaScript regex as a JSON Schema pattern, which has no flags and reads code points.
import { type AST, parseRegExpLiteral } from "@eslint-community/regexpp"
import { Unenforceable } from "./stages.ts"

const LINE_BREAK = String.raw`[\n\r\u2028\u2029]`
const ASTRAL = "\u{10000}-\u{10ffff}"

type Atom = AST.Character | AST.CharacterSet | AST.CharacterClass | AST.ExpressionCharacterClass

/** How the characters and the two anchors are written. */
interface PatternWriter {
  atom(atom: Atom): string
  anchor(anchor: AST.EdgeAssertion): string
}

/** The pattern that finds a match in the same strings as `regex`. */
export function patternOf(regex: RegExp): string {
  const source = write(parseRegExpLiteral(regex).pattern.alternatives, {
    atom: (atom) => atomOf(atom, regex.flags),
    anchor(anchor) {
      if (!regex.multiline) return anchor.raw
      if (anchor.kind === "end") return `(?=${LINE_BREAK}|$)`
      return isLeading(anchor) && !regex.sticky ? `(?:^|${LINE_BREAK})` : "(?m:^)"
    },
  })
  return regex.sticky ? `^(?:${source})` : source
}

/** A pattern for the whole of each run of `alphabet` in which `regex` finds a match. `end` must follow the run. */
export function patternWithin(regex: RegExp, alphabet: string, end: string): string {
  const any = `[${rangesOf(alphabet, /[^]+/g)}]`
  const { alternatives } = parseRegExpLiteral(regex).pattern
  const from = (start: string): string =>
    write(alternatives, {
      atom: (atom) => `[${rangesOf(alphabet, runsOf(atom, regex.flags))}]`,
      anchor(anchor) {
        if (anchor.kind === "end") return `(?=${end})`
        if (isLeading(anchor)) return start
        throw new Unenforceable(`the ^ inside ${String(regex)} cannot be part of a longer pattern`)
      },
    })
  return `(?:${from("")}|${any}+(?:${from("[]")}))${any}*`
}

/** The inside of a class of the characters that pass `test`, up to the last that has a case or a decomposition. */
export function classWhere(test: (character: string) => boolean): string {
  const found = Array.from(charactersUpTo(0x30000)).filter(test).join("")
  return rangesOf(found, /[^]+/gu)
}

/** Characters that the atom matches: the printable ones of ASCII, or else the first that there are. */
export function someOf(atom: Atom, flags: string): string[] {
  if (atom.type === "Character") return [String.fromCodePoint(atom.value)]
  const runs = runsOf(atom, flags)
  const printable = charactersUpTo(0x7f).slice(0x20).match(runs)
  return Array.from(printable?.join("") ?? runs.exec(charactersUpTo(0x20000))?.[0] ?? "")
}

function write(alternatives: AST.Alternative[], writer: PatternWriter): string {
  const element = (node: AST.Element): string => {
    switch (node.type) {
      case "Quantifier":
        return element(node.element) + node.raw.slice(node.element.raw.length)
      case "Backreference":
        return node.raw
      case "Assertion":
        if (node.kind === "word") return node.raw
        return "alternatives" in node ? group(node) : writer.anchor(node)
      case "CapturingGroup":
      case "Group":
        return group(node)
      default:
        return writer.atom(node)
    }
  }
  const group = (node: AST.Group | AST.CapturingGroup | AST.LookaroundAssertion): string =>
    `${node.raw.slice(0, node.alternatives[0].start - node.start)}${write(node.alternatives, writer)})`
  return alternatives.map(({ elements }) => elements.map(element).join("")).join("|")
}

function atomOf(atom: Atom, flags: string): string {
  const isUnicode = /[uv]/.test(flags)
  const isDot = atom.type === "CharacterSet" && atom.kind === "any"
  const isUnchanged = isDot ? !flags.includes("s") : !/[iv]/.test(flags)
  if (atom.type === "Character" && (isUnchanged || !/\p{Cased}/u.test(String.fromCodePoint(atom.value)))) {
    return isValidInUnicode(atom.raw) ? atom.raw : escape(atom.value)
  }
  if (isUnicode && isUnchanged) return atom.raw
  if (flags.includes("v") && /\\q\{|\\p\{\w*(Emoji_\w*Sequence|RGI_|Basic_Emoji)/.test(atom.raw)) {
    throw new Unenforceable(`the class ${atom.raw} holds strings`)
  }
  const runs = runsOf(atom, flags)
  if (isUnicode) return `[${rangesOf(charactersUpTo(0x110000), runs)}]`

  // Without the u flag an emoji is two characters, so it fits only where nothing counts them.
  const takesHalves = "\ud83d\ude00".match(runs) !== null
  const isCounted = takesHalves && !isUncounted(atom)
  if (isUnchanged && !isCounted && isValidInUnicode(atom.raw) && !/\\(?:[pP]|u)\{/.test(atom.raw)) return atom.raw
  return `[${rangesOf(charactersUpTo(0x10000), runs)}${takesHalves && !isCounted ? ASTRAL : ""}]`
}

function runsOf(atom: Atom, flags: string): RegExp {
  const isEscape = atom.type === "Character" && atom.value <= 0xffff
  return new RegExp(`(?:${isEscape ? escape(atom.value) : atom.raw}){1,4096}`, `g${flags.replace(/[^isuv]/g, "")}`)
}

/** Whether it is all that an endless repeat repeats, or all of one of its alternatives. */
function isUncounted({ parent }: AST.Node): boolean {
  if (parent?.type === "Quantifier") return parent.max === Infinity
  if (parent?.type === "Alternative") return parent.elements.length === 1 && isUncounted(parent.parent)
  return false
}

/** Whether nothing in the pattern can come before it. */
function isLeading(node: AST.Node): boolean {
  const { parent } = node
  if (parent?.type === "Quantifier") return parent.max === 1 && isLeading(parent)
  if (parent?.type !== "Alternative" || parent.elements[0] !== node) return false
  return parent.parent.type === "Pattern" || (parent.parent.type !== "Assertion" && isLeading(parent.parent))
}

function isValidInUnicode(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"))
  } catch {
    return false
  }
}

/** The inside of a class of the characters of `among`, which ascend, that `runs` matches. */
function rangesOf(among: string, runs: RegExp): string {
  const ranges: [number, number][] = []
  for (const [run] of among.matchAll(runs)) {
    for (const character of run) {
      const [code, last] = [character.codePointAt(0)!, ranges.at(-1)]
      if (last?.[1] === code - 1) last[1] = code
      else ranges.push([code, code])
    }
  }
  return ranges.map(([from, to]) => (from === to ? escape(from) : `${escape(from)}-${escape(to)}`)).join("")
}

function escape(code: number): string {
  const character = String.fromCodePoint(code)
  return code > 0xffff || /\w/.test(character) ? character : `\\u${code.toString(16).padStart(4, "0")}`
}

const alphabets = new Map<number, string>()

function charactersUpTo(end: number): string {
  if (!alphabets.has(end)) {
    const isSurrogate = (code: number): boolean => code >= 0xd800 && code < 0xe000
    const characters = Array.from({ length: end }, (_, code) => (isSurrogate(code) ? "" : String.fromCodePoint(code)))
    alphabets.set(end, characters.join(""))
  }
  return alphabets.get(end)!
}
