// The keywords that speak of one type each, read into one shape for each type.

import { malformed, spend } from "../budget.ts"
import { Decimal, ONE } from "../decimal.ts"
import type { Json } from "../parse.ts"
import { formatOf } from "./formats.ts"
import { tighter } from "./intersect.ts"
import type { Keywords } from "./keywords.ts"
import { intersection, type Term } from "../../regex/index.ts"
import { common, outside, patternLanguage, sized, wordsLanguage } from "./language.ts"
import { shapesOf } from "./normalize.ts"
import {
  ANYTHING,
  type ArrayShape,
  both,
  type NumberBound,
  EVERY_SHAPE,
  type KeyRule,
  NOTHING,
  type NumberShape,
  type ObjectShape,
  type Property,
  ruledValue,
  type Schema,
  type ValueShape,
  type StringShape,
  union,
  WHOLE,
} from "./schema.ts"

const ALL_TYPES = ["object", "array", "string", "number", "boolean", "null"]

/** The keywords by which each type is constrained. */
const KEYWORDS = {
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  string: ["minLength", "maxLength", "pattern", "format"],
  array: ["items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"],
  object: [
    "properties",
    "required",
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
  ],
}

/** A shape for each type that `type` allows. */
export function typeShapes(keywords: Keywords): ValueShape[] {
  const { node, path } = keywords
  const type = node.get("type") ?? "any"
  const named = type === "any" ? ALL_TYPES : Array.isArray(type) ? [...new Set(type)] : [type]
  const constrains = (kind: keyof typeof KEYWORDS): boolean => KEYWORDS[kind].some((keyword) => node.has(keyword))
  const shapes = named.flatMap((name): ValueShape | ValueShape[] => {
    switch (name) {
      case "object":
        return constrains(name) ? readObject(keywords) : WHOLE.object
      case "array":
        return constrains(name) ? readArray(keywords) : WHOLE.array
      case "string":
        return constrains(name) ? readString(keywords) : WHOLE.string
      case "number":
        return constrains(name) ? readNumber(keywords, false) : WHOLE.number
      case "integer":
        return named.includes("number") ? [] : readNumber(keywords, true)
      case "boolean":
        return [WHOLE.true, WHOLE.false]
      case "null":
        return WHOLE.null
      default:
        throw malformed("type", path, `one or more of integer, ${ALL_TYPES.join(", ")}`)
    }
  })
  const isEverything = shapes.length === EVERY_SHAPE.length && shapes.every((shape) => shape === WHOLE[shape.type])
  return isEverything ? EVERY_SHAPE : shapes
}

/** The shapes of exactly these values. */
export function constantShapes(values: Json[], path: string): ValueShape[] {
  const strings = [...new Set(values.filter((value) => typeof value === "string"))]
  const numbers = values.filter((value) => value instanceof Decimal)
  const shapes: ValueShape[] = []
  if (strings.length > 0) shapes.push({ ...WHOLE.string, path, values: strings })
  if (numbers.length > 0) shapes.push({ ...WHOLE.number, path, values: numbers })
  const constant = (value: Json): Schema => union(path, constantShapes([value], path))
  for (const value of values) {
    if (value === null || typeof value === "boolean") shapes.push(WHOLE[`${value}`])
    else if (Array.isArray(value)) {
      shapes.push({ ...WHOLE.array, path, min: value.length, max: value.length, prefix: value.map(constant) })
    } else if (value instanceof Map) {
      const properties = new Map<string, Property>()
      for (const [key, member] of value) properties.set(key, { schema: constant(member), required: true, wanted: true })
      shapes.push({
        ...WHOLE.object,
        path,
        properties,
        max: value.size,
        every: [{ schema: NOTHING }],
        declared: [...value.keys()],
      })
    }
  }
  return shapes
}

function readNumber(keywords: Keywords, integer: boolean): NumberShape {
  const { node, path } = keywords
  const bound = (inclusive: string, exclusive: string, side: 1 | -1): NumberBound | undefined => {
    // In draft 4, the exclusive keyword is a flag on the other.
    const isFlag = typeof node.get(exclusive) === "boolean"
    const [value, strict] = [keywords.number(inclusive), isFlag ? undefined : keywords.number(exclusive)]
    return tighter(
      value && { value, exclusive: node.get(exclusive) === true },
      strict && { value: strict, exclusive: true },
      side,
    )
  }
  const multiple = keywords.number("multipleOf")
  if (multiple && multiple.coefficient <= 0n) throw malformed("multipleOf", path, "above zero")
  return {
    type: "number",
    path,
    low: bound("minimum", "exclusiveMinimum", 1),
    high: bound("maximum", "exclusiveMaximum", -1),
    step: integer ? (multiple?.commonMultiple(ONE) ?? ONE) : multiple,
    avoid: [],
    integer,
  }
}

function readString(keywords: Keywords): StringShape {
  const { path } = keywords
  const [pattern, name] = [keywords.text("pattern"), keywords.text("format")]
  const format = name === undefined ? undefined : formatOf(name, { hasPattern: pattern !== undefined })
  return {
    type: "string",
    path,
    min: keywords.count("minLength") ?? 0,
    max: Math.min(keywords.count("maxLength") ?? Infinity, format?.maxLength ?? Infinity),
    language: common(pattern === undefined ? undefined : patternLanguage(pattern, "pattern", path), format?.language),
    excluded: [],
    partialFormat: format?.partial ? name : undefined,
  }
}

function readArray(keywords: Keywords): ArrayShape {
  const { node, path } = keywords
  const isTuple = Array.isArray(node.get("items"))
  if (isTuple && node.has("prefixItems")) throw malformed("items", path, "one schema beside prefixItems")
  const schema = keywords.schema("contains")
  return {
    type: "array",
    path,
    min: keywords.count("minItems") ?? 0,
    max: keywords.count("maxItems") ?? Infinity,
    prefix: keywords.schemas(isTuple ? "items" : "prefixItems") ?? [],
    rest: keywords.schema(isTuple ? "additionalItems" : "items") ?? ANYTHING,
    contains: schema
      ? [{ schema, from: 0, min: keywords.count("minContains") ?? 1, max: keywords.count("maxContains") ?? Infinity }]
      : [],
    unique: keywords.flag("uniqueItems") ? path : undefined,
  }
}

function readObject(keywords: Keywords): ObjectShape {
  const { node, path } = keywords
  const patterned = [...(keywords.members("patternProperties") ?? [])].map(([pattern, child]) => ({
    keys: patternLanguage(pattern, "patternProperties", path),
    schema: keywords.named("patternProperties", pattern, child),
  }))
  const patterns = patterned.map(({ keys }) => keys)
  const general: KeyRule[] = [...forbiddenNames(keywords), ...patterned]
  const additional = keywords.schema("additionalProperties") ?? ANYTHING
  const unmatched = additional !== ANYTHING && patterns.length > 0 ? outside(patterns) : undefined
  const every = [{ keys: unmatched, schema: additional }, ...general].filter(({ schema }) => schema !== ANYTHING)

  const declared = keywords.members("properties")
  const properties = new Map<string, Property>()
  spend((declared?.size ?? 0) * (1 + general.length), path)
  for (const [key, child] of declared ?? []) {
    // Draft 3 marked a property as required in its own schema.
    const required = child instanceof Map && child.get("required") === true
    properties.set(key, {
      schema: both(keywords.named("properties", key, child), ruledValue(general, key)),
      required,
      wanted: required,
    })
  }
  for (const key of typeof node.get("required") === "boolean" ? [] : (keywords.names("required") ?? [])) {
    properties.set(key, { schema: properties.get(key)?.schema ?? ruledValue(every, key), required: true, wanted: true })
  }
  return {
    type: "object",
    path,
    min: keywords.count("minProperties") ?? 0,
    max: keywords.count("maxProperties") ?? Infinity,
    properties,
    every,
    some: [],
    declared: declared ? [...declared.keys()] : patterns.length > 0 ? [] : undefined,
    patterns,
    open: node.has("additionalProperties") && additional !== NOTHING,
  }
}

/** `propertyNames` as a rule: the keys that fail it can have no value. */
function forbiddenNames(keywords: Keywords): KeyRule[] {
  const names = keywords.schema("propertyNames") ?? ANYTHING
  if (names === ANYTHING) return []
  const shapes = shapesOf(both(union(names.path, [WHOLE.string]), names)) as StringShape[]
  if (shapes.includes(WHOLE.string)) return []
  const allowed = shapes.length > 0 ? shapes.map(languageOf) : [wordsLanguage(listedNumbers(names, keywords))]
  return [{ keys: outside(allowed), schema: NOTHING }]
}

/** No key is a number, but Pydantic names the keys of a `dict[IntEnum, …]` so, and reads them from their digits. */
function listedNumbers(names: Schema, { node }: Keywords): string[] {
  const written = node.get("propertyNames")
  if (!(written instanceof Map && (written.has("$ref") || (written.has("type") && written.has("enum"))))) return []
  return shapesOf(names).flatMap((shape) => (shape.type === "number" ? (shape.values ?? []).map(String) : []))
}

function languageOf({ values, min, max, language, excluded }: StringShape): Term {
  if (values) return wordsLanguage(values)
  return intersection([sized(language, min, max), outside([wordsLanguage(excluded)])])
}
