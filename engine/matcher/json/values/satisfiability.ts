// Which schemas and shapes have a value that can be generated. The automaton only ever enters those, and so it has no
// dead ends.

import { ANYTHING as ANY_KEY, isEmpty, matches, NOTHING as NO_KEY } from "../../regex/index.ts"
import { nested, spend, unsupported } from "../budget.ts"
import { countStrings, sized } from "../schema/language.ts"
import { shapesOf } from "../schema/normalize.ts"
import {
  ANYTHING,
  type ArrayShape,
  both,
  itemAt,
  not,
  type ObjectShape,
  Schema,
  type ValueShape,
  type StringShape,
} from "../schema/schema.ts"
import { ArrayPlan } from "./array-plan.ts"
import { NumberRange } from "./number-range.ts"
import { ObjectPlan, undeclaredKeys } from "./object-plan.ts"
import type { Count, SchemaFacts } from "./schema-facts.ts"

/** How many levels of properties and items are looked into when values are counted. */
const COUNTING_DEPTH = 4

type Subject = Schema | ValueShape

/** One pass of the search for the least fixed point. */
interface SearchPass {
  visited: Set<Subject>
  /** Whether a subject was met again before it was known to have a value, and was taken to have none. */
  assumed: boolean
  found: boolean
}

export class Satisfiability implements SchemaFacts {
  private readonly known = new WeakMap<Subject, boolean>([[ANYTHING, true]])
  private round: SearchPass | undefined
  private isExplored = false

  constructor(readonly extraKeys: boolean) {}

  isSatisfiable(subject: Subject): boolean {
    const known = this.known.get(subject)
    if (known !== undefined) return known
    if (this.round) return this.search(subject, this.round)
    try {
      for (;;) {
        const round = (this.round = { visited: new Set<Subject>(), assumed: false, found: false })
        const result = this.search(subject, round)
        const isSettled = !round.assumed || !round.found
        if (isSettled) for (const visited of round.visited) this.known.set(visited, this.known.has(visited))
        if (result || isSettled) return result
      }
    } finally {
      this.round = undefined
    }
  }

  /** The shapes of a schema that have a value. */
  shapesOf(schema: Schema): ValueShape[] {
    return shapesOf(schema).filter((shape) => this.isSatisfiable(shape))
  }

  /** Works through every schema that a value of `root` can lead to, so that what is refused is refused now. */
  explore(root: Schema): void {
    const reached = new Set([root])
    for (const schema of reached) {
      for (const shape of this.shapesOf(schema)) {
        spend(shape.type === "object" ? shape.properties.size >> 1 : 1, schema.path)
        for (const child of childrenOf(shape)) reached.add(child)
      }
    }
    this.isExplored = true
  }

  refuse(keyword: string, path: string, reason: string): false {
    if (this.isExplored) return false
    throw unsupported(keyword, path, reason)
  }

  count(schema: Schema, enough: number, depth = 0): Count {
    if (depth === COUNTING_DEPTH) return { atLeast: Number(this.isSatisfiable(schema)), exact: false }
    const shapes = this.shapesOf(schema)
    spend(shapes.length, schema.path)
    let atLeast = 0
    let exact = true
    for (const type of new Set(shapes.map((shape) => shape.type))) {
      const alike = shapes.filter((shape) => shape.type === type)
      const listed = new Set(alike.flatMap((shape) => ("values" in shape && shape.values?.map(String)) || []))
      const described = alike.filter((shape) => !("values" in shape && shape.values))
      // Shapes of one type may overlap, so only the largest counts.
      atLeast += Math.max(listed.size, ...described.map((shape) => this.countShape(shape, enough, depth + 1)))
      if (type === "object" || type === "array" || described.length + Math.sign(listed.size) > 1) exact = false
    }
    return { atLeast: Math.min(atLeast, enough), exact }
  }

  private search(subject: Subject, round: SearchPass): boolean {
    if (round.visited.has(subject)) {
      round.assumed = true
      return false
    }
    round.visited.add(subject)
    const result =
      subject instanceof Schema
        ? nested(subject.path, () => shapesOf(subject).some((shape) => this.isSatisfiable(shape)))
        : this.findValue(subject)
    if (result) this.known.set(subject, (round.found = true))
    return result
  }

  private findValue(shape: ValueShape): boolean {
    switch (shape.type) {
      case "number":
        return (
          Boolean(shape.values) ||
          !(shape.low || shape.high || shape.avoid.length > 0) ||
          new NumberRange(shape, false).count(1) > 0
        )
      case "string":
        if (shape.values || !(shape.language || shape.excluded.length > 0)) return shape.min <= shape.max
        return shape.excluded.length > 0
          ? countUnexcluded(shape, 1) > 0
          : !isEmpty(sized(shape.language, shape.min, shape.max))
      case "array":
        return new ArrayPlan(shape, this).start !== undefined
      case "object":
        return !shape.phantom && this.findObject(shape)
      default:
        return true
    }
  }

  private findObject(shape: ObjectShape): boolean {
    let needsPlan = shape.min > 0 || shape.max < Infinity || shape.some.length > 0
    for (const { schema, required, wanted } of shape.properties.values()) {
      if (required && !this.isSatisfiable(schema)) return false
      needsPlan ||= required && !wanted && undeclaredKeys(shape, this) !== ANY_KEY
    }
    return !needsPlan || new ObjectPlan(shape, this).start !== undefined
  }

  /** A lower bound for a shape that has a value and does not list its values. */
  private countShape(shape: ValueShape, enough: number, depth: number): number {
    const count = (schema: Schema): number => this.count(schema, enough, depth).atLeast
    switch (shape.type) {
      case "number":
        return new NumberRange(shape, true).count(enough)
      case "string":
        return countUnexcluded(shape, enough)
      case "array":
        return Math.max(1, countArrays(shape, count))
      case "object":
        return countObjects(new ObjectPlan(shape, this), enough, count)
      default:
        return 1
    }
  }
}

function countUnexcluded({ language, min, max, excluded }: StringShape, enough: number): number {
  const strings = sized(language, min, max)
  const lost = excluded.filter((value) => matches(strings, value)).length
  return countStrings(strings, enough + lost) - lost
}

function countArrays(shape: ArrayShape, count: (schema: Schema) => number): number {
  const { min, max, prefix, rest, contains, unique } = shape
  if (contains.length > 0 || max === 0) return 1
  if (unique) return count(itemAt(shape, 0))
  if (prefix.length === 0 && max === Infinity && count(rest) > 0) return Infinity
  const head = prefix.slice(0, min).reduce((product, item) => product * count(item), 1)
  return min === 0 ? 1 + count(itemAt(shape, 0)) : head * count(rest) ** Math.max(0, min - prefix.length)
}

function countObjects(plan: ObjectPlan, enough: number, count: (schema: Schema) => number): number {
  const { properties, declared = [], max } = plan.shape
  let product = 1
  for (const [key, { schema, required }] of properties) {
    if (product >= enough) return product
    if (required) product *= count(schema)
    else if (plan.shape.min === 0 && max === Infinity && declared.includes(key)) product *= 1 + count(schema)
  }
  const extra = max === Infinity && plan.shape.min <= 1 ? plan.extra : NO_KEY
  return Math.max(product, countStrings(extra, enough + properties.size) - properties.size)
}

function childrenOf(shape: ValueShape): Schema[] {
  if (shape.type === "object") return [...shape.properties.values(), ...shape.every].map(({ schema }) => schema)
  if (shape.type !== "array") return []
  const items = [...shape.prefix, shape.rest].slice(0, shape.max)
  const counted = shape.contains.flatMap(({ schema, max }) =>
    max < Infinity || shape.unique ? [schema, not(schema)] : [schema],
  )
  return [...items, ...counted.flatMap((schema) => items.map((item) => both(item, schema)))]
}
