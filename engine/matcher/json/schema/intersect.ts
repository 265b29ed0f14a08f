import { spend } from "../budget.ts"
import type { Decimal } from "../decimal.ts"
import { isEmpty, matches } from "../../regex/index.ts"
import { common } from "./language.ts"
import {
  type ArrayShape,
  both,
  type NumberBound,
  type Counted,
  covers,
  itemAt,
  type KeyRule,
  NOTHING,
  type NumberShape,
  type ObjectShape,
  type Property,
  ruledValue,
  type Schema,
  type ValueShape,
  type StringShape,
  WHOLE,
} from "./schema.ts"

type IsVoid = (schema: Schema) => boolean

/** What two shapes of one type have in common. Contradictions that `isVoid` can show are left out. */
export function intersect(a: ValueShape, b: ValueShape, isVoid: IsVoid): ValueShape[] {
  if (a === b || b === WHOLE[b.type]) return [a]
  if (a === WHOLE[a.type]) return [b]
  spend(4, a.path)
  switch (a.type) {
    case "number":
      return intersectNumbers(a, b as NumberShape)
    case "string":
      return intersectStrings(a, b as StringShape)
    case "array":
      return intersectArrays(a, b as ArrayShape, isVoid)
    case "object":
      return intersectObjects(a, b as ObjectShape, isVoid)
    default:
      return [a]
  }
}

function intersectNumbers(a: NumberShape, b: NumberShape): NumberShape[] {
  const shape: NumberShape = {
    type: "number",
    path: b.path ?? a.path,
    low: tighter(a.low, b.low, 1),
    high: tighter(a.high, b.high, -1),
    step: a.step && b.step ? a.step.commonMultiple(b.step) : (a.step ?? b.step),
    avoid: merged(a.avoid, b.avoid),
    integer: a.integer || b.integer,
  }
  const { low, high, step, avoid } = shape
  shape.values = commonValues(a, b)?.filter((value) => hasNumber(shape, value))
  if (shape.values?.length === 0) return []
  if (low && high && !(meets(low.value, high, -1) && meets(high.value, low, 1))) return []
  return step && avoid.some((divisor) => step.isMultipleOf(divisor)) ? [] : [shape]
}

function hasNumber({ low, high, step, avoid }: NumberShape, value: Decimal): boolean {
  if (!meets(value, low, 1) || !meets(value, high, -1)) return false
  return (!step || value.isMultipleOf(step)) && !avoid.some((divisor) => value.isMultipleOf(divisor))
}

/** `side` is 1 for a lower bound and -1 for an upper one. */
function meets(value: Decimal, bound: NumberBound | undefined, side: 1 | -1): boolean {
  return !bound || value.compare(bound.value) * side >= (bound.exclusive ? 1 : 0)
}

export function tighter(a: NumberBound | undefined, b: NumberBound | undefined, side: 1 | -1): NumberBound | undefined {
  return a && meets(a.value, b, side) ? a : b
}

function intersectStrings(a: StringShape, b: StringShape): StringShape[] {
  const shape: StringShape = {
    type: "string",
    path: b.path ?? a.path,
    ...commonCounts(a, b),
    language: common(a.language, b.language),
    excluded: merged(a.excluded, b.excluded),
  }
  const { min, max, language } = shape
  const excluded = new Set(shape.excluded)
  shape.values = commonValues(a, b)?.filter((value) => {
    const { length } = min > 0 || max < value.length ? Array.from(value) : value
    return length >= min && length <= max && !excluded.has(value) && (!language || matches(language, value))
  })
  return min > max || (shape.values ? shape.values.length === 0 : language && isEmpty(language)) ? [] : [shape]
}

function commonValues<Value extends string | Decimal>(
  a: { values?: Value[]; path?: string },
  b: { values?: Value[] },
): Value[] | undefined {
  spend(((a.values?.length ?? 0) + (b.values?.length ?? 0)) >> 1, a.path)
  if (!a.values || !b.values) return a.values ?? b.values
  const others = new Set(b.values.map(String))
  return a.values.filter((value) => others.has(String(value)))
}

function intersectArrays(a: ArrayShape, b: ArrayShape, isVoid: IsVoid): ArrayShape[] {
  const length = Math.max(a.prefix.length, b.prefix.length)
  spend(length, a.path)
  const shape: ArrayShape = {
    type: "array",
    path: b.path ?? a.path,
    ...commonCounts(a, b),
    prefix: Array.from({ length }, (_, index) => both(itemAt(a, index), itemAt(b, index))),
    rest: both(a.rest, b.rest),
    contains: merged(a.contains, b.contains),
    unique: a.unique ?? b.unique,
    repeats: a.repeats ?? b.repeats,
  }
  const items = [...shape.prefix, shape.rest]
  if (shape.min > shape.max || (shape.unique && shape.repeats) || items.slice(0, shape.min).some(isVoid)) return []
  for (const { schema, from, min } of shape.contains) {
    const places = items.slice(Math.min(from, length))
    if (min > 0 && (from + min > shape.max || places.every((item) => isVoid(both(item, schema))))) return []
  }
  return [shape]
}

function intersectObjects(a: ObjectShape, b: ObjectShape, isVoid: IsVoid): ObjectShape[] {
  const counts = commonCounts(a, b)
  if (counts.min > counts.max || conflicts(b, a, isVoid) || conflicts(a, b, isVoid)) return []
  const path = b.path ?? a.path
  spend(a.properties.size + b.properties.size, path)

  const properties = new Map<string, Property>()
  for (const [key, property] of a.properties) properties.set(key, mergeProperties(property, propertyOf(b, key)))
  for (const [key, property] of b.properties) {
    if (!a.properties.has(key)) properties.set(key, mergeProperties(propertyOf(a, key), property))
  }
  let shapes: ObjectShape[] = [
    {
      type: "object",
      path,
      ...counts,
      properties,
      every: merged(a.every, b.every),
      some: [],
      declared: a.declared && b.declared ? merged(a.declared, b.declared) : (a.declared ?? b.declared),
      patterns: merged(a.patterns, b.patterns),
      open: a.open || b.open,
      phantom: a.phantom ?? b.phantom,
    },
  ]
  for (const source of [a, b]) {
    for (const rule of source.some) shapes = shapes.flatMap((shape) => witnessed(shape, rule, source, isVoid))
  }
  return shapes
}

/** Whether a key that `a` requires can have no value that suits `b` too. */
function conflicts(a: ObjectShape, b: ObjectShape, isVoid: IsVoid): boolean {
  for (const [key, { schema, required }] of a.properties) {
    if (required && isVoid(both(schema, propertyOf(b, key).schema))) return true
  }
  return false
}

/** The ways for `shape` to meet a `some` rule of `source`: by a key that `source` did not name, or by another still. */
function witnessed(shape: ObjectShape, rule: KeyRule, source: ObjectShape, isVoid: IsVoid): ObjectShape[] {
  const ways: ObjectShape[] = []
  for (const [key, property] of shape.properties) {
    if (source.properties.has(key) || !covers(rule, key)) continue
    const schema = both(property.schema, rule.schema)
    if (property.required && schema === property.schema) return [shape]
    if (isVoid(schema)) continue
    spend(shape.properties.size, shape.path)
    ways.push({ ...shape, properties: new Map(shape.properties).set(key, { ...property, schema, required: true }) })
  }
  const closed = shape.every.some(({ keys, schema }) => !keys && both(schema, rule.schema) === NOTHING)
  return closed ? ways : [...ways, { ...shape, some: merged(shape.some, [rule]) }]
}

function propertyOf(shape: ObjectShape, key: string): Property {
  return shape.properties.get(key) ?? { schema: ruledValue(shape.every, key), required: false, wanted: false }
}

function mergeProperties(a: Property, b: Property): Property {
  return { schema: both(a.schema, b.schema), required: a.required || b.required, wanted: a.wanted || b.wanted }
}

function commonCounts(a: Counted, b: Counted): Counted {
  return { min: Math.max(a.min, b.min), max: Math.min(a.max, b.max) }
}

function merged<Item>(a: Item[], b: Item[]): Item[] {
  return b.length === 0 ? a : a.length === 0 ? b : [...new Set([...a, ...b])]
}
