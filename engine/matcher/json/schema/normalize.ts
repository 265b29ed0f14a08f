// Turns a formula into a union of shapes. Each part narrows what the parts before it left, so a negation is only
// worked out for the shapes that overlap it: the branches of most `oneOf`s exclude each other and cost nothing more.

import { nested, spend, tooComplex } from "../budget.ts"
import { complement } from "./complement.ts"
import { intersect } from "./intersect.ts"
import { EVERY_SHAPE, type ObjectShape, type Schema, type ValueShape } from "./schema.ts"

const MAX_SHAPES = 10_000
/** How many levels of properties and items are searched for a contradiction while shapes are combined. */
const MAX_PROBES = 16

/** Divided by the square of a `oneOf`'s branches: how many ways to fail the others are kept for each. */
const MAX_EVASIONS = 8192

type Shapes = readonly ValueShape[]

let probes = 0

/** The schema as a union. A shape may still turn out to hold no value: see `isSatisfiable`. */
export function shapesOf(schema: Schema): ValueShape[] {
  if (schema.shapes) return schema.shapes
  schema.unfolding = true
  try {
    return (schema.shapes = [...narrow(EVERY_SHAPE, schema, {})])
  } finally {
    schema.unfolding = false
  }
}

/** The shapes of a schema inside the one at hand, unless it is too early to work them out. */
function probe(schema: Schema): Shapes | undefined {
  if (schema.shapes || schema.unfolding || probes === MAX_PROBES) return schema.shapes
  probes++
  try {
    return shapesOf(schema)
  } finally {
    probes--
  }
}

/** True only if no value matches. */
function isVoid(schema: Schema): boolean {
  return probe(schema)?.length === 0
}

/** The part of `shapes` that matches `schema`. */
function narrow(shapes: Shapes, schema: Schema, evaluation: object): Shapes {
  if (shapes.length === 0 || schema.shapes === EVERY_SHAPE) return shapes
  if (shapes === EVERY_SHAPE && schema.shapes) return schema.shapes
  const { latest } = schema
  if (latest && (shapes === latest.shapes || shapes === latest.left)) return latest.left
  if (schema.enteredBy === evaluation) return []
  const left = within(schema, evaluation, () => narrowByParts(shapes, schema, evaluation))
  schema.latest = { shapes, left }
  return left
}

function narrowByParts(shapes: Shapes, schema: Schema, evaluation: object): Shapes {
  const { formula } = schema
  switch (formula.kind) {
    case "shapes":
      return shapes === EVERY_SHAPE ? formula.shapes : cross(shapes, formula.shapes, schema.path)
    case "not":
      return exclude(shapes, formula.part, evaluation)
    case "all":
      return formula.parts.reduce((left, part) => narrow(left, part, evaluation), shapes)
    case "any":
      return gather(formula.parts, schema.path, (part) => narrow(shapes, part, evaluation))
    case "one":
      return narrowToOne(shapes, formula.parts, schema.path, evaluation)
  }
}

function narrowToOne(shapes: Shapes, parts: Schema[], path: string, evaluation: object): Shapes {
  const branches = parts.map((part) => narrow(shapes, part, evaluation))
  const rivals = rivalsOf(branches)
  return gather(branches, path, (branch, index) => {
    const limit = Math.max(4, MAX_EVASIONS / parts.length ** 2) * branch.length
    let left = branch
    let isThinned = false
    for (const rival of rivals(index)) {
      left = exclude(left, parts[rival], evaluation)
      if (left.length <= limit) continue
      // Open objects fail each rival in several ways, which multiply. The ways that call for the most keys, each with
      // a value that is wrong on purpose, are given up.
      const objects = left.filter(isObject).sort((a, b) => countRequired(a) - countRequired(b))
      isThinned ||= objects.length > limit
      left = [...objects.slice(0, limit), ...left.filter((shape) => !isObject(shape))]
    }
    return isThinned ? [...left, ...branch.filter(isObject).map((shape) => ({ ...shape, phantom: true }))] : left
  })
}

function isObject(shape: ValueShape): shape is ObjectShape {
  return shape.type === "object"
}

function countRequired({ properties, some }: ObjectShape): number {
  let count = some.length
  for (const { required } of properties.values()) count += Number(required)
  return count
}

/** For each branch, the others that it may overlap. Long lists of constants or of tagged objects are not compared. */
function rivalsOf(branches: Shapes[]): (index: number) => number[] {
  const indices = [...branches.keys()].filter((index) => branches[index].length > 0)
  const shapes = branches.flat()
  const [first] = shapes
  const tags =
    first && isObject(first) ? [...first.properties.keys()].filter((key) => haveDistinctValues(tagOf(first, key))) : []
  const areApart =
    haveDistinctValues(shapes) || tags.some((tag) => haveDistinctValues(shapes.flatMap((shape) => tagOf(shape, tag))))
  return (index) => (areApart ? [] : indices.filter((other) => other !== index))
}

function tagOf(shape: ValueShape, key: string): Shapes {
  const property = isObject(shape) ? shape.properties.get(key) : undefined
  return (property?.required && probe(property.schema)) || EVERY_SHAPE
}

function haveDistinctValues(shapes: Shapes): boolean {
  const values = shapes.flatMap((shape) => ("values" in shape && shape.values?.map(String)) || [undefined])
  return !values.includes(undefined) && new Set(values).size === values.length
}

/** The part of `shapes` that does not match `schema`. */
function exclude(shapes: Shapes, schema: Schema, evaluation: object): Shapes {
  return gather(shapes, schema.path, (shape) => {
    const alone = shapes.length === 1 ? shapes : [shape]
    if (isObject(shape) && shape.phantom) return alone
    const overlap = narrow(alone, schema, evaluation)
    if (overlap.length === 0) return alone
    if (overlap.includes(shape) || schema.enteredBy === evaluation) return []
    return within(schema, evaluation, () => excludeByParts(alone, schema, evaluation))
  })
}

/** `alone` holds one shape. */
function excludeByParts(alone: Shapes, { formula, path }: Schema, evaluation: object): Shapes {
  const outsideAll = (parts: Schema[]): Shapes => parts.reduce((left, part) => exclude(left, part, evaluation), alone)
  switch (formula.kind) {
    case "shapes":
      return formula.shapes
        .filter((other) => other.type === alone[0].type)
        .reduce((left, other) => subtract(left, other, path), alone)
    case "not":
      return narrow(alone, formula.part, evaluation)
    case "all":
      return gather(formula.parts, path, (part) => exclude(alone, part, evaluation))
    case "any":
      return outsideAll(formula.parts)
    case "one": {
      const inSeveral = gather(formula.parts, path, (part, index) => {
        const inside = narrow(alone, part, evaluation)
        return gather(formula.parts.slice(index + 1), path, (other) => narrow(inside, other, evaluation))
      })
      return [...outsideAll(formula.parts), ...inSeveral]
    }
  }
}

function subtract(shapes: Shapes, other: ValueShape, path: string): Shapes {
  let outside: Shapes | undefined
  return gather(shapes, path, (shape) => {
    if (intersect(shape, other, isVoid).length === 0) return [shape]
    const pieces = cross([shape], (outside ??= complement(other)), path)
    return pieces.includes(shape) ? [shape] : pieces
  })
}

function cross(left: Shapes, right: Shapes, path: string): Shapes {
  spend((left.length * right.length) >> 3, path)
  const shapes: ValueShape[] = []
  for (const a of left) {
    for (const b of right) if (a.type === b.type) shapes.push(...intersect(a, b, isVoid))
    if (shapes.length > MAX_SHAPES) throw tooComplex(path)
  }
  return shapes
}

/** `flatMap` without repeats. */
function gather<Item>(items: readonly Item[], path: string, shapesFor: (item: Item, index: number) => Shapes): Shapes {
  if (items.length === 1) return shapesFor(items[0], 0)
  const shapes = new Set<ValueShape>()
  items.forEach((item, index) => {
    for (const shape of shapesFor(item, index)) shapes.add(shape)
    if (shapes.size > MAX_SHAPES) throw tooComplex(path)
  })
  return [...shapes]
}

/** Marks the schema as entered, so that a way back to it with no value in between is seen, and matches nothing. */
function within(schema: Schema, evaluation: object, compute: () => Shapes): Shapes {
  const outer = schema.enteredBy

  schema.enteredBy = evaluation
  try {
    return nested(schema.path, compute)
  } finally {
    schema.enteredBy = outer
  }
}
