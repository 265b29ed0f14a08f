// What templates took from Python and from Guidance's model object, where they were first run.
import { isRecord } from "../program/copy-plain.ts"
import type { Expression } from "./syntax.ts"
import { entriesOf, toText } from "./values.ts"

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
    split: (text, ...args) => (args.length > 0 ? text.split(...(args as [string])) : (text.match(/\S+/g) ?? [])),
    replace: (text, old, by) =>
      typeof old === "string" ? text.replaceAll(old, () => toText(by)) : text.replace(old as RegExp, toText(by)),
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
