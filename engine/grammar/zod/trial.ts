// A function of the user's, as in z.preprocess() or transform(), can only be tried: it has to keep valid values valid.
import { $ZodAny, type $ZodType, util } from "zod/v4/core"
import { examplesOf } from "./examples.ts"
import { defOf, issuesOf, type JsonSchema, passes, Unenforceable, type Stage, stagesOf } from "./stages.ts"
import { overwriteOf } from "./strings.ts"

const TEXTS = ["a", "Oslo", " ", " a ", "a, b c", "12", "ada@example.com", "https://example.com/", "2024-02-29", ""]
const SAMPLES = [...TEXTS, 0, 1, -1, 2.5, 7, 100, 1e6, true, false, null]
const TRIMMED = /^\S(?:[\s\S]*\S)?$/
const MAX_DEPTH = 4
const MAX_LENGTH = 10_000

interface TextCheck {
  pattern?: RegExp
  minimum?: number
  length?: number
}

/**
 * `written` is the schema of the stages other than functions. It is given back if `whole` takes the samples that fit
 * it, and narrowed if it fails only blank or padded strings, as a function that trims does.
 */
export function tryFunctions(stages: Stage[], whole: $ZodType, written: JsonSchema): JsonSchema {
  const first = stages.findIndex(isFunction)
  if (first < 0) return written
  if ("not" in written) throw new Unenforceable("what must follow a transform says nothing of what to write before it")
  const isJoint = stages.some((stage) => stage.kind === "type" && stage.joint !== "none")
  const isLast = stages.slice(first).every(isFunction) && !isJoint
  if (isLast && stages.some((stage) => stage.kind === "transform" && stage.mayReject)) {
    throw new Unenforceable("a transform that takes Zod's context may reject any value")
  }
  const fits = (value: unknown): boolean => stages.every((stage) => isFunction(stage) || allows(stage, value))
  const samples = samplesOf(stages, 0)
  const failed = samples.filter((value) => fits(value) && !passes(whole, value))
  if (written.type === "string" && !samples.some(fits) && TEXTS.every((text) => isMistyped(whole, text))) {
    throw new Unenforceable("a function in it makes a string into what its next type does not take")
  }
  if (failed.length === 0) return written
  const isPadding = (value: unknown): boolean => written.type === "string" && !TRIMMED.test(value as string)
  const shown = failed.find((value) => !isPadding(value))
  if (shown !== undefined) throw new Unenforceable(`a function in it fails ${JSON.stringify(shown).slice(0, 60)}`)
  const pattern = TRIMMED.source
  return "pattern" in written ? { allOf: [written, { pattern }] } : { ...written, pattern }
}

/** Leaves out a last type that only says what a transform gives, such as the `z.date()` of a codec. */
export function withoutResultType(stages: Stage[]): Stage[] {
  const [before, last] = stages.slice(-2)
  const isResult =
    stages.length > 2 &&
    before.kind === "transform" &&
    last.kind === "type" &&
    last.joint === "none" &&
    ["bigint", "boolean", "date", "number", "string"].includes(defOf(last.schema).type)
  return isResult && stages[0].kind === "type" ? stages.slice(0, -1) : stages
}

function isMistyped(schema: $ZodType, value: unknown): boolean {
  return issuesOf(schema, value)?.some(({ code }) => code === "invalid_type") ?? true
}

function isFunction(stage: Stage): boolean {
  if (stage.kind !== "check") return stage.kind === "transform"
  return stage.check._zod.def.check === "overwrite" && !overwriteOf(stage.check)
}

function allows(stage: Stage, value: unknown): boolean {
  if (stage.kind === "check") return passes(new $ZodAny({ type: "any", checks: [stage.check] }), value)
  // A type's checks are stages of their own.
  return (
    stage.kind === "transform" ||
    passes(util.clone(stage.schema, util.mergeDefs(stage.schema._zod.def, { checks: [] })), value)
  )
}

function samplesOf(stages: Stage[], depth: number): unknown[] {
  if (depth > MAX_DEPTH) return []
  const plain = stages.flatMap((stage): unknown[] => {
    if (stage.kind === "check") return extremesOf(stage.check._zod.def)
    if (stage.kind !== "type") return []
    const def = defOf(stage.schema)
    const inner = (part: $ZodType): unknown[] =>
      samplesOf(stagesOf(part, {}), depth + 1).filter((value) => passes(part, value))
    switch (def.type) {
      case "object":
        return [Object.fromEntries(Object.entries(def.shape).map(([key, field]) => [key, inner(field)[0]]))]
      case "record":
        return [{}]
      case "array":
        return [1, 0, 2, 3].map((length) => Array<unknown>(length).fill(inner(def.element)[0]))
      case "tuple":
        return [def.items.map((item) => inner(item)[0])]
      case "union":
        return def.options.flatMap(inner)
      case "template_literal":
        return examplesOf(stage.schema._zod.pattern!)
      default:
        return [...(stage.schema._zod.values ?? SAMPLES)]
    }
  })
  return [...plain, ...matchesOf(stages)]
}

/** Texts for each pattern among the checks, for all of them at once, and drawn out to the least length. */
function matchesOf(stages: Stage[]): string[] {
  const checks = stages.flatMap((stage) => (stage.kind === "check" ? [stage.check._zod.def as TextCheck] : []))
  const lists = checks.flatMap(({ pattern }) => (pattern ? [examplesOf(pattern)] : []))
  const rows = lists.length > 1 ? lists[0].map((_, index) => lists.map((list) => list[index % list.length])) : []
  const texts = [...lists.flat(), ...rows.flatMap((row) => [row.join(""), row.toReversed().join("")])]
  const least = Math.max(0, ...checks.map(({ minimum, length }) => length ?? minimum ?? 0))
  return least > MAX_LENGTH ? texts : texts.map((text) => text.padEnd(least, text.at(-1)))
}

function extremesOf(check: object): unknown[] {
  const { value, minimum, maximum, length = minimum ?? maximum } = check as Record<string, number | undefined>
  if (typeof value === "number") return [value - 1, value, value + 1]
  return length !== undefined && length >= 0 && length <= MAX_LENGTH ? ["a".repeat(length)] : []
}
