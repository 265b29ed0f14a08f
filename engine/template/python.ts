// What templates took from Python and from Guidance's model object, where they were first run.
import { isRecord } from "../program/copy-plain.ts"
import type { Expression } from "./syntax.ts"
import { entriesOf, toNumber, toText } from "./values.ts"

export const DEFAULT_SYSTEM_PROMPT = "You are a helpful assistant."

/** `llm.default_system_prompt`, with or without `llm.`. A variable of that name comes first. */
export function isDefaultSystemPrompt(expression: Expression): boolean {
  const name = "default_system_prompt"
  if (expression.type !== "member") return expression.type === "name" && expression.name === name
  const { owner, key } = expression
  return owner.type === "name" && owner.name === "llm" && key.type === "constant" && key.value === name
}

const ANCHORS: Record<string, string> = { "\\A": "^", "\\Z": "$" }

/** Translates what Python's patterns write differently: `(?i)`, `(?P<name>…)`, `{,n}`, `\A` and `\Z`. */
export function toPattern(pattern: unknown): RegExp | string {
  if (pattern instanceof RegExp) return pattern
  const [, flags, python] = /^(?:\(\?([ims]+)\))?([^]*)/.exec(toText(pattern))!
  const source = python.replace(/\\[^]|\[(?:\\[^]|[^\]\\])*\]|\(\?P<|\{,(?=\d+\})/g, (piece) =>
    piece === "(?P<" ? "(?<" : piece === "{," ? "{0," : (ANCHORS[piece] ?? piece),
  )
  return flags ? new RegExp(source, flags) : source
}

type Method<Owner> = (owner: Owner, ...args: unknown[]) => unknown

function strip(text: string, characters: unknown, sides: "start" | "end" | "both"): string {
  const isKept = (character: string): boolean =>
    characters == null ? character.trim() !== "" : !toText(characters).includes(character)
  const all = Array.from(text)
  const [first, last] = [all.findIndex(isKept), all.findLastIndex(isKept)]
  return first < 0 ? "" : all.slice(sides === "end" ? 0 : first, sides === "start" ? all.length : last + 1).join("")
}

/** The most splits or replacements. In Python a negative one is no limit. */
function limitOf(count: unknown): number {
  return count == null || toNumber(count) < 0 ? Infinity : toNumber(count)
}

/** After `maxsplit` splits, the rest of the text is the last item. */
function split(text: string, ...args: unknown[]): string[] {
  const named = isRecord(args.at(-1)) ? (args.pop() as Record<string, unknown>) : {}
  const [separator = named.sep, count = named.maxsplit] = args
  const most = limitOf(count)
  if (separator == null) {
    const words = [...text.matchAll(/\S+/g)]
    return words.slice(0, most + 1).map((word, index) => (index < most ? word[0] : text.slice(word.index)))
  }
  if (typeof separator !== "string") return text.split(separator as RegExp, count as number)
  const items = text.split(separator)
  return items.length > most ? [...items.slice(0, most), items.slice(most).join(separator)] : items
}

const STRING_METHODS = new Map(
  Object.entries<Method<string>>({
    lower: (text) => text.toLowerCase(),
    upper: (text) => text.toUpperCase(),
    capitalize: (text) => text.toLowerCase().replace(/^./u, (first) => first.toUpperCase()),
    title: (text) => text.toLowerCase().replace(/(?<!\p{L})\p{L}/gu, (first) => first.toUpperCase()),
    strip: (text, characters) => strip(text, characters, "both"),
    lstrip: (text, characters) => strip(text, characters, "start"),
    rstrip: (text, characters) => strip(text, characters, "end"),
    startswith: (text, start) => [start].flat().some((option) => text.startsWith(toText(option))),
    endswith: (text, end) => [end].flat().some((option) => text.endsWith(toText(option))),
    join: (text, list) =>
      entriesOf(list)
        .map(([, item]) => toText(item))
        .join(text),
    split,
    replace: (text, old, by, count) => {
      if (typeof old !== "string") return text.replace(old as RegExp, toText(by))
      let left = limitOf(count)
      return text.replaceAll(old, () => (left-- > 0 ? toText(by) : old))
    },
  }),
)

const MAP_METHODS = new Map(
  Object.entries<Method<Record<string, unknown>>>({
    keys: Object.keys,
    values: Object.values,
    items: Object.entries,
    get: (map, key, fallback) => (Object.hasOwn(map, toText(key)) ? map[toText(key)] : (fallback ?? null)),
  }),
)

export function isStringMethod(name: string | undefined): boolean {
  return name !== undefined && STRING_METHODS.has(name)
}

/** A common method of Python's strings and dicts, bound to its owner. A map's own field comes first. */
export function pythonMethod(owner: unknown, name: string): ((...args: unknown[]) => unknown) | undefined {
  if (typeof owner === "string") return STRING_METHODS.get(name)?.bind(undefined, owner)
  return isRecord(owner) && !Object.hasOwn(owner, name) ? MAP_METHODS.get(name)?.bind(undefined, owner) : undefined
}
