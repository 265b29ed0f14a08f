import { spend, unsupported } from "../budget.ts"
import { outside } from "./language.ts"
import {
  ANYTHING,
  type ArrayShape,
  type NumberBound,
  type Counted,
  not,
  type NumberShape,
  type ObjectShape,
  type Property,
  type Schema,
  type ValueShape,
  type StringShape,
  WHOLE,
} from "./schema.ts"

/**
 * The other values of the shape's type: one shape for each way to fail it. Only shapes as the document gives them are
 * complemented, never intersections, which keeps the schemas that recursion can lead to finite.
 */
export function complement(shape: ValueShape): ValueShape[] {
  const placed = <Kind extends ValueShape>(whole: Kind, ways: Partial<Kind>[]): Kind[] =>
    ways.map((way) => ({ ...whole, path: shape.path, ...way }))
  switch (shape.type) {
    case "number":
      return placed(WHOLE.number, failNumber(shape))
    case "string":
      return placed(WHOLE.string, failString(shape))
    case "array":
      return placed(WHOLE.array, failArray(shape))
    case "object":
      return placed(WHOLE.object, failObject(shape))
    default:
      return []
  }
}

function failNumber({ values, low, high, step }: NumberShape): Partial<NumberShape>[] {
  if (values) {
    const points = values.toSorted((a, b) => a.compare(b)).map((value) => ({ value, exclusive: true }))
    return [undefined, ...points].map((point, index) => ({ low: point, high: points[index] }))
  }
  const flip = ({ value, exclusive }: NumberBound): NumberBound => ({ value, exclusive: !exclusive })
  const ways: Partial<NumberShape>[] = []
  if (low) ways.push({ high: flip(low) })
  if (high) ways.push({ low: flip(high) })
  if (step) ways.push({ avoid: [step] })
  return ways
}

function failString(shape: StringShape): Partial<StringShape>[] {
  if (shape.values) return [{ excluded: shape.values }]
  if (shape.partialFormat) {
    throw unsupported("format", shape.path!, `"${shape.partialFormat}" can be required, but not ruled out`)
  }
  return [...failCounts(shape), ...(shape.language ? [{ language: outside([shape.language]) }] : [])]
}

function failArray(shape: ArrayShape): Partial<ArrayShape>[] {
  const { prefix, rest, contains, unique } = shape
  spend(prefix.length ** 2, shape.path)
  const ways: Partial<ArrayShape>[] = failCounts(shape)
  prefix.forEach((item, index) => {
    if (item !== ANYTHING) ways.push({ min: index + 1, prefix: [...Array<Schema>(index).fill(ANYTHING), not(item)] })
  })
  if (rest !== ANYTHING) ways.push({ contains: [{ schema: not(rest), from: prefix.length, min: 1, max: Infinity }] })
  for (const { schema, from, ...counts } of contains) {
    for (const way of failCounts(counts)) ways.push({ contains: [{ schema, from, ...way }] })
  }
  // This way keeps the other keywords, so that it often turns out empty and need not be refused.
  if (unique) ways.push({ ...shape, min: Math.max(2, shape.min), unique: undefined, repeats: unique })
  return ways
}

function failObject(shape: ObjectShape): Partial<ObjectShape>[] {
  const property = (schema: Schema, required: boolean): Property => ({ schema, required, wanted: false })
  const ways: Partial<ObjectShape>[] = failCounts(shape)
  for (const [key, { schema, required }] of shape.properties) {
    // A required key fails by its absence or by its value, an optional one only by its value.
    if (required || schema !== ANYTHING) ways.push({ properties: new Map([[key, property(not(schema), !required)]]) })
  }
  const named = new Map([...shape.properties.keys()].map((key) => [key, property(ANYTHING, false)]))
  for (const { keys, schema } of shape.every) ways.push({ properties: named, some: [{ keys, schema: not(schema) }] })
  return ways
}

function failCounts({ min, max }: Counted): Counted[] {
  const ways: Counted[] = []
  if (min > 0) ways.push({ min: 0, max: min - 1 })
  if (max < Infinity) ways.push({ min: max + 1, max: Infinity })
  return ways
}
