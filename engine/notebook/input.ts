import { EspalierError } from "../errors.ts"
import type { Use } from "../template/index.ts"
import { TemplateError } from "../template/syntax.ts"
import type { InputValue, OutputOf } from "../run/record.ts"

type InputField = OutputOf<"input">

/** An input is missing or of the wrong type: the fault is the caller's, not the notebook's. */
export class InputError extends EspalierError {
  constructor(message: string) {
    super("invalid-argument", message)
  }
}

const EXPECTED = { string: "text", number: "a number", boolean: "true or false" }
const BOOLEANS = new Map([
  ...["true", "yes", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "off", "0"].map((word) => [word, false] as const),
])

/** The form field for a call of `input`. `given` is undefined where nobody gave a value. */
export function fieldFor(name: unknown, fallback: unknown, given: unknown): InputField {
  if (typeof name !== "string" || !name) throw new EspalierError("invalid-argument", "input needs a name, as a string.")
  return { type: "input", name, kind: kindOf(fallback), value: asShown(given ?? fallback), fallback: asShown(fallback) }
}

function asShown(value: unknown): InputValue | undefined {
  if (value == null) return undefined
  return typeof value === "object" ? JSON.stringify(value) : (value as InputValue)
}

/** What `input` returns: the given value in the fallback's type. */
export function inputValue({ name, kind }: InputField, fallback: unknown, given: unknown): unknown {
  if (given == null) {
    if (fallback === undefined) throw required(name)
    return fallback
  }
  const value = coerce(given, kind)
  if (value !== undefined && Array.isArray(value) === Array.isArray(fallback)) return value
  const expected = kind === "json" ? `a JSON ${Array.isArray(fallback) ? "array" : "object"}` : EXPECTED[kind]
  throw mistyped(name, expected, given)
}

const EMPTY = { condition: "", text: "", list: [], map: {} }

/** The form field for a template's variable. */
export function templateFieldFor(name: string, use: Use, given: unknown): InputField {
  return { ...fieldFor(name, EMPTY[use], given), fallback: undefined }
}

/** A template declares no types, so a value is converted only as far as its use calls for. */
export function templateValue(name: string, use: Use, given: unknown): unknown {
  if (use === "text") return given
  if (use === "condition") return coerce(given, "boolean") ?? given
  const value = coerce(given, "json")
  if (value !== undefined) return value
  throw mistyped(name, `a JSON ${use === "list" ? "array" : "object"}`, given)
}

/** If a template failed at one of the `unfilled` names, the error that `input` would give, in the same place. */
export function asInputError(error: unknown, source: string, unfilled: string[]): InputError | undefined {
  if (!(error instanceof TemplateError) || error.code !== "unknown-variable") return undefined
  const { range, line, column, partial } = error
  const name = source.slice(range.from, range.to)
  return unfilled.includes(name) ? Object.assign(required(name), { line, column, partial }) : undefined
}

function required(name: string): InputError {
  return new InputError(`The input "${name}" is required.`)
}

function mistyped(name: string, expected: string, given: unknown): InputError {
  return new InputError(`The input "${name}" must be ${expected}, not ${JSON.stringify(given).slice(0, 80)}.`)
}

function kindOf(fallback: unknown): InputField["kind"] {
  if (fallback == null || typeof fallback === "string") return "string"
  if (typeof fallback === "number") return "number"
  if (typeof fallback === "boolean") return "boolean"
  if (typeof fallback === "object") return "json"
  throw new EspalierError("invalid-argument", `The fallback of an input cannot be a ${typeof fallback}.`)
}

/** Undefined if it cannot be done. */
function coerce(given: unknown, kind: InputField["kind"]): unknown {
  if (typeof given === "object") return kind === "json" ? given : undefined
  const text = String(given as InputValue)
  switch (kind) {
    case "string":
      return text
    case "number":
      return text.trim() && Number.isFinite(Number(text)) ? Number(text) : undefined
    case "boolean":
      return BOOLEANS.get(text.trim().toLowerCase())
    case "json":
      try {
        const parsed: unknown = JSON.parse(text)
        return parsed && typeof parsed === "object" ? parsed : undefined
      } catch {
        return undefined
      }
  }
}
