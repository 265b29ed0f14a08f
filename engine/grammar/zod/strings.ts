// Zod's checks on a string, as JSON Schema. An overwrite, such as trim(), changes what the checks after it see.
import {
  _normalize,
  _slugify,
  _toLowerCase,
  _toUpperCase,
  _trim,
  type $ZodCheck,
  type $ZodChecks,
  type $ZodCheckStringFormatDef,
  type $ZodURLDef,
  regexes,
} from "zod/v4/core"
import { type JsonSchema, Unenforceable } from "./stages.ts"
import { classWhere, patternOf } from "./patterns.ts"
import { urlPatterns } from "./urls.ts"

type CheckDef = $ZodChecks["_zod"]["def"]
type FormatDef = $ZodCheckStringFormatDef & { local?: boolean; precision?: number | null }

/** Formats that Zod checks by code, which their pattern does not hold. */
const COMPUTED = ["jwt", "credit_card", "iban"]
/** The names of the formats that JSON Schema has too, and defines no more narrowly. */
const STANDARD: Record<string, string> = {
  date: "date",
  datetime: "date-time",
  email: "email",
  guid: "uuid",
  ipv4: "ipv4",
  ipv6: "ipv6",
  url: "uri",
  uuid: "uuid",
}
/** Patterns that hold no space and take either case. */
const UNAFFECTED = [regexes.email, regexes.guid, regexes.hostname, regexes.hex].map(({ source }) => source)

const OVERWRITES = {
  trim: _trim(),
  lower: _toLowerCase(),
  upper: _toUpperCase(),
  normalize: _normalize(),
  slug: _slugify(),
}
type Overwrite = keyof typeof OVERWRITES

/** Which of Zod's own overwrites a check is. They carry no name, so they are known by their code. */
export function overwriteOf(check: $ZodCheck): Overwrite | undefined {
  const codeOf = ({ _zod }: $ZodCheck<string>): string => String(Reflect.get(_zod.def, "tx"))
  return (Object.keys(OVERWRITES) as Overwrite[]).find(
    (name) => codeOf(OVERWRITES[name]) === codeOf(check as $ZodCheck<string>),
  )
}

/** With `unchanged`, the string must come out as it went in. `given` are patterns that it must match besides. */
export function stringSchema(checks: $ZodCheck[], unchanged: boolean, given: string[] = []): JsonSchema {
  const defs = checks.map((check) => check._zod.def as CheckDef)
  const patterns = new Set(given)
  let [min, max] = [-Infinity, Infinity]
  let format: string | undefined
  for (const [index, def] of defs.entries()) {
    if (def.check === "min_length") min = Math.max(min, def.minimum)
    else if (def.check === "max_length") max = Math.min(max, def.maximum)
    else if (def.check === "length_equals") [min, max] = [Math.max(min, def.length), Math.min(max, def.length)]
    else if (def.check === "string_format") {
      for (const pattern of formatPatterns(def)) patterns.add(pattern)
      format = format === "uri" ? format : (standardName(def) ?? format)
    } else if (def.check === "overwrite") {
      const name = overwriteOf(checks[index])
      const later = defs.slice(index + 1).filter(({ check }) => check !== "overwrite")
      const pattern = name && overwritePattern(name, (text) => def.tx(text) as string, unchanged ? undefined : later)
      if (pattern) patterns.add(pattern)
    } else throw new Unenforceable(`the check "${def.check}" has no meaning for a string`)
  }
  return {
    type: "string",
    ...(min >= 0 && { minLength: Math.ceil(min) }),
    ...(max < Infinity && { maxLength: Math.floor(max) }),
    ...(format && { format }),
    ...(patterns.size === 1 && { pattern: [...patterns][0] }),
    ...(patterns.size > 1 && { allOf: Array.from(patterns, (pattern) => ({ pattern })) }),
  }
}

function formatPatterns(def: FormatDef): string[] {
  const { format, pattern } = def
  if (format === "url" && !pattern) return urlPatterns(def as $ZodURLDef)
  if (!pattern || (COMPUTED.includes(format) && !("fn" in def))) {
    throw new Unenforceable(`the format "${format}" is checked by code, which no grammar can hold`)
  }
  // Zod checks these two by code, and has exact patterns beside the loose ones that they carry.
  if (format === "base64" && !("fn" in def)) return [regexes.base64.source]
  if (format === "base64url" && !("fn" in def)) return [regexes.base64url.source]
  return [patternOf(pattern)]
}

function standardName(def: FormatDef): string | undefined {
  const isLooser =
    def.local || def.precision === -1 || (def.format === "email" && def.pattern?.source !== regexes.email.source)
  return isLooser || "fn" in def || !Object.hasOwn(STANDARD, def.format) ? undefined : STANDARD[def.format]
}

/**
 * A pattern under which the `later` checks say the same of a string before and after an overwrite. At worst that is
 * one of strings that it leaves alone, as it also is where `later` is absent.
 */
function overwritePattern(name: Overwrite, change: (text: string) => string, later?: CheckDef[]): string | undefined {
  const affected = later?.filter((def) => name === "slug" || !isUnaffected(def, name))
  if (affected?.length === 0) return undefined
  const none = (test: (character: string) => boolean): string => `^[^${classWhere(test)}]*$`
  switch (name) {
    case "trim":
      return affected?.every((def) => def.check === "min_length" && def.minimum <= 1)
        ? String.raw`\S`
        : String.raw`^(?:\S(?:[\s\S]*\S)?)?$`
    case "slug":
      return "^(?:[a-z0-9]+(?:-[a-z0-9]+)*)?$"
    case "normalize":
      // Marks and Hangul's letters may join the character before them.
      return none((character) => change(character) !== character || /[\p{M}\u1100-\u11ff]/u.test(character))
    default:
      if (affected?.every(({ check }) => check !== "string_format")) {
        return none((character) => change(character).length !== character.length)
      }
      return String.raw`^\P{Changes_When_${name === "lower" ? "Lower" : "Upper"}cased}*$`
  }
}

function isUnaffected(def: CheckDef, by: Overwrite): boolean {
  if (def.check === "max_length") return by === "trim"
  if (def.check === "min_length") return by === "lower" || by === "upper" || def.minimum <= (by === "trim" ? 0 : 1)
  if (def.check !== "string_format") return false
  return def.format === "url" || UNAFFECTED.includes(def.pattern?.source ?? "")
}
