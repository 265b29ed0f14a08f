// Turns a formula into a union of shapes. Each part narrows what the parts before it left, so a negation is only
// worked out for the shapes that overlap it: the branches of most `oneOf`s exclude each other and cost nothing more.

import { nested, spend, tooComplex } from "../budget.ts"
import { complement } from "./complement.ts"
import { intersect } from "./intersect.ts"
import { EVERY_SHAPE, type Schema, type Shape } from "./schema.ts"

const MAX_SHAPES = 10_000
/** How many levels of properties and items are searched for a contradiction while shapes are combined. */
const MAX_PROBES = 16

type Shapes = readonly Shape[]

let probes = 0

/** The schema as a union. A shape may still turn out to hold no value: see `inhabited`. */
export function shapesOf(schema: Schema): Shape[] {
  if (schema.shapes) return schema.shapes
  schema.unfolding = true
  try {
    return (schema.shapes = [...narrow(EVERY_SHAPE, schema, {})])
  } finally {
    schema.unfolding = false
  }
}

/** True only if no value matches; false may mean that it is too early to tell. */
function isVoid(schema: Schema): boolean {
  if (schema.shapes) return schema.shapes.length === 0
  if (schema.unfolding || probes === MAX_PROBES) return false
  probes++
  try {
    return shapesOf(schema).length === 0
  } finally {
    probes--
  }
}

/** The part of `shapes` that matches `schema`. */
function narrow(shapes: Shapes, schema: Schema, evaluation: object): Shapes {
  if (shapes.length === 0) return shapes
  if (shapes === EVERY_SHAPE && schema.shapes) return schema.shapes
  return within(schema, evaluation, [], () => {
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
  })
}

function narrowToOne(shapes: Shapes, parts: Schema[], path: string, evaluation: object): Shapes {
  const branches = parts.map((part) => narrow(shapes, part, evaluation))
  const rivals = rivalsOf(branches)
  return gather(branches, path, (branch, index) =>
    rivals(index).reduce((left, rival) => exclude(left, parts[rival], evaluation), branch),
  )
}

/** For each branch, the others that it may overlap. A long list of constants is not compared pair by pair. */
function rivalsOf(branches: Shapes[]): (index: number) => number[] {
  const indices = [...branches.keys()].filter((index) => branches[index].length > 0)
  const constants = branches.flat().flatMap((shape) => ("values" in shape && shape.values?.map(String)) || [undefined])
  const distinct = !constants.includes(undefined) && new Set(constants).size === constants.length
  return (index) => (distinct ? [] : indices.filter((other) => other !== index))
}

/** The part of `shapes` that does not match `schema`. */
function exclude(shapes: Shapes, schema: Schema, evaluation: object): Shapes {
  return gather(shapes, schema.path, (shape) => {
    const alone = [shape]
    const overlap = narrow(alone, schema, evaluation)
    if (overlap.length === 0) return alone
    if (overlap.includes(shape)) return []
    return within(schema, evaluation, alone, () => excludeByParts(shape, schema, evaluation))
  })
}

function excludeByParts(shape: Shape, { formula, path }: Schema, evaluation: object): Shapes {
  const alone: Shapes = [shape]
  const outsideAll = (parts: Schema[]): Shapes => parts.reduce((left, part) => exclude(left, part, evaluation), alone)
  switch (formula.kind) {
    case "shapes":
      return formula.shapes
        .filter((other) => other.type === shape.type)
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

function subtract(shapes: Shapes, other: Shape, path: string): Shapes {
  let outside: Shapes | undefined
  return gather(shapes, path, (shape) => {
    if (intersect(shape, other, isVoid).length === 0) return [shape]
    const pieces = cross([shape], (outside ??= complement(other)), path)
    return pieces.includes(shape) ? [shape] : pieces
  })
}

function cross(left: Shapes, right: Shapes, path: string): Shapes {
  spend((left.length * right.length) >> 3, path)
  const shapes: Shape[] = []
  for (const a of left) {
    for (const b of right) if (a.type === b.type) shapes.push(...intersect(a, b, isVoid))
    if (shapes.length > MAX_SHAPES) throw tooComplex(path)
  }
  return shapes
}

/** `flatMap` without repeats. */
function gather<Item>(items: readonly Item[], path: string, shapesFor: (item: Item, index: number) => Shapes): Shapes {
  if (items.length === 1) return shapesFor(items[0], 0)
  const shapes = new Set<Shape>()
  items.forEach((item, index) => {
    for (const shape of shapesFor(item, index)) shapes.add(shape)
    if (shapes.size > MAX_SHAPES) throw tooComplex(path)
  })
  return [...shapes]
}

/** A schema that leads back to itself with no value in between matches nothing by that way, and gives `looped`. */
function within(schema: Schema, evaluation: object, looped: Shapes, compute: () => Shapes): Shapes {
  const outer = schema.enteredBy
  if (outer === evaluation) return looped
  schema.enteredBy = evaluation
  try {
    return nested(schema.path, compute)
  } finally {
    schema.enteredBy = outer
  }
}
