import { EspalierError } from "../errors.ts"
import type { GrammarNode, Sampling, SpanOptions } from "./nodes.ts"
import { isPlainObject } from "./parts.ts"

/** What a value must be, in words and as a test. */
export type OptionRule = readonly [expected: string, holds: (value: unknown) => boolean]
export type OptionRules = Record<string, OptionRule>

export const TEXT: OptionRule = ["a string", (value) => typeof value === "string"]
export const FUNCTION: OptionRule = ["a function", (value) => typeof value === "function"]
export const FLAG: OptionRule = ["true or false", (value) => typeof value === "boolean"]
export const COUNT: OptionRule = [
  "a whole number, 0 or more",
  (value) => Number.isSafeInteger(value) && Number(value) >= 0,
]
/** For options that are checked as they are converted. */
export const ANY: OptionRule = ["anything", () => true]
const SHARE: OptionRule = ["a number from 0 to 1", (value) => typeof value === "number" && value >= 0 && value <= 1]

export function oneOf(...words: string[]): OptionRule {
  return [words.map((word) => `"${word}"`).join(" or "), (value) => words.includes(value as string)]
}

export const CHUNK = oneOf("word", "character")
export const KEY_ORDER = oneOf("schema", "any")
export const WHITESPACE = oneOf("spaced", "compact", "flexible")

const NUMBER: OptionRule = ["a number", Number.isFinite]
const BIASES: OptionRule = [
  "a plain object from token ids to finite numbers, such as { 198: -100 }",
  (value) =>
    isPlainObject(value) &&
    Object.entries(value).every(([id, bias]) => /^(0|[1-9]\d{0,8})$/.test(id) && Number.isFinite(bias)),
]

export const SAMPLING_RULES: Record<keyof Sampling, OptionRule> = {
  temperature: ["a number, 0 or more", (value) => Number.isFinite(value) && Number(value) >= 0],
  topP: SHARE,
  topK: COUNT,
  minP: SHARE,
  repetitionPenalty: ["a number above 0", (value) => Number.isFinite(value) && Number(value) > 0],
  presencePenalty: NUMBER,
  frequencyPenalty: NUMBER,
  logitBias: BIASES,
  seed: ["a whole number", Number.isSafeInteger],
}

export const SAMPLING_KEYS = Object.keys(SAMPLING_RULES) as (keyof Sampling)[]

export const SPAN_RULES: Record<keyof SpanOptions, OptionRule> = {
  name: ["a string that is not empty", (value) => typeof value === "string" && value !== ""],
  listAppend: FLAG,
  maxTokens: COUNT,
  onLimit: oneOf("throw", "close"),
  ...SAMPLING_RULES,
}

/** Whether a grammar has a name, a budget or a way of sampling. */
export function hasOptions(node: GrammarNode): boolean {
  for (const key in node) if (key in SPAN_RULES || key === "whole") return true
  return false
}

/** Checks a grammar's options, and returns those that are set. */
export function checkOptions<Options extends SpanOptions>(
  owner: string,
  options: Options,
  own: OptionRules = {},
): Options {
  if (!isPlainObject(options)) fail(`The options of ${owner}() must be an object, such as { name: "answer" }.`)
  checkSettings(owner, options, { ...SPAN_RULES, ...own })
  if (options.listAppend && !options.name) fail(`listAppend needs a name, in ${owner}().`)
  const set = Object.entries(options).filter(([, value]) => value !== undefined)
  return { ...Object.fromEntries(set), ...(options.logitBias && { logitBias: { ...options.logitBias } }) } as Options
}

/** Checks any function's options. A misspelt name is an error, never ignored. */
export function checkSettings(owner: string, settings: unknown, rules: OptionRules): void {
  const names = (): string => Object.keys(rules).join(", ")
  if (!isPlainObject(settings)) fail(`The options of ${owner}() must be an object. It has ${names()}.`)
  for (const [key, value] of Object.entries(settings)) {
    if (value === undefined) continue
    if (!Object.hasOwn(rules, key)) fail(`${owner}() has no option "${key}". It has ${names()}.`)
    check(value, rules[key], `The ${key} of ${owner}()`)
  }
}

export function check(value: unknown, [expected, holds]: OptionRule, subject: string): void {
  if (!holds(value)) fail(`${subject} must be ${expected}, not ${show(value)}.`)
}

export function fail(message: string): never {
  throw new EspalierError("invalid-argument", message)
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40))
  if (typeof value === "function") return "a function"
  return Array.isArray(value) ? "an array" : Object(value) === value ? "an object" : String(value)
}
