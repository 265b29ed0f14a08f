// A schema is a formula over shapes. A shape is a set of values of one type, described with no "or" and no "not" of
// its own; the schemas of its items or properties are formulas again, and are worked out only when asked for.

import type { Decimal } from "../decimal.ts"
import { matches, type Term } from "../../regex/index.ts"

export type Formula =
  | { kind: "shapes"; shapes: ValueShape[] }
  | { kind: "all" | "any" | "one"; parts: Schema[] }
  | { kind: "not"; part: Schema }

export class Schema {
  /** The formula as a union, once `shapesOf` has worked it out. */
  shapes: ValueShape[] | undefined
  /** The evaluation that is inside this schema now, by which a loop of references shows. */
  enteredBy: object | undefined
  /** Whether `shapesOf` is at work on it. */
  unfolding = false
  /** The latest shapes that it narrowed, and what was left. Shared definitions often get the same again. */
  latest: { shapes: readonly ValueShape[]; left: readonly ValueShape[] } | undefined
  negation: Schema | undefined
  /** What `both` has made of this schema and another. */
  conjunctions: WeakMap<Schema, Schema> | undefined

  constructor(
    readonly path: string,
    private source: Formula | (() => Formula),
    /** Of a conjunction made by `both`: all its terms. */
    readonly terms?: Schema[],
  ) {}

  get formula(): Formula {
    return typeof this.source === "function" ? (this.source = this.source()) : this.source
  }
}

export type ValueShape = LiteralShape | NumberShape | StringShape | ArrayShape | ObjectShape

interface Placed {
  /** Where in the document the shape was written; absent for the whole of a type. */
  path?: string
}

/** Bounds on a length or a count. `max` may be Infinity. */
export interface Counted {
  min: number
  max: number
}

export interface LiteralShape extends Placed {
  type: "null" | "true" | "false"
}

export interface NumberBound {
  value: Decimal
  exclusive: boolean
}

export interface NumberShape extends Placed {
  type: "number"
  /** If present, the only values, all of which meet the other fields. */
  values?: Decimal[]
  low?: NumberBound
  high?: NumberBound
  /** Every value is a multiple of this. */
  step?: Decimal
  /** No value is a multiple of any of these. */
  avoid: Decimal[]
  /** Written without a point. */
  integer: boolean
}

export interface StringShape extends Placed, Counted {
  type: "string"
  /** If present, the only values, all of which meet the other fields. */
  values?: string[]
  language?: Term
  excluded: string[]
  /** The format for which `language` is only a safe part, so that it has no complement. */
  partialFormat?: string
}

export interface ArrayShape extends Placed, Counted {
  type: "array"
  prefix: Schema[]
  rest: Schema
  contains: Containment[]
  /** The path of `uniqueItems`, if the items must differ. */
  unique?: string
  /** The path of a negated `uniqueItems`. */
  repeats?: string
}

/** So many of the items from index `from` on match `schema`. */
interface Containment extends Counted {
  schema: Schema
  from: number
}

export interface ObjectShape extends Placed, Counted {
  type: "object"
  /** Every key that the schema names. Each entry says all there is to say: the rules below are for other keys. */
  properties: Map<string, Property>
  /** Every other key in a rule's language has a value of its schema. */
  every: KeyRule[]
  /** Some other key in a rule's language has a value of its schema. */
  some: KeyRule[]
  /** The keys that `properties` keywords declare, in order. Absent if the schema declares none, even by pattern. */
  declared?: string[]
  /** The languages of `patternProperties`. */
  patterns: Term[]
  /** Whether the schema speaks of undeclared keys. */
  open: boolean
  /** Stands for objects that are valid but are never generated, so that other schemas still see the overlap. */
  phantom?: boolean
}

export interface Property {
  schema: Schema
  required: boolean
  /** Required in so many words, and not merely as a way to fail another schema. */
  wanted: boolean
}

export interface KeyRule {
  /** Absent for all keys. */
  keys?: Term
  schema: Schema
}

const everyShape: ValueShape[] = []

export const ANYTHING: Schema = union("", everyShape)
export const NOTHING: Schema = union("", [])

/** The whole of each type. */
export const WHOLE = {
  object: {
    type: "object",
    min: 0,
    max: Infinity,
    properties: new Map(),
    every: [],
    some: [],
    patterns: [],
    open: false,
  } as ObjectShape,
  array: { type: "array", min: 0, max: Infinity, prefix: [], rest: ANYTHING, contains: [] } as ArrayShape,
  string: { type: "string", min: 0, max: Infinity, excluded: [] } as StringShape,
  number: { type: "number", avoid: [], integer: false } as NumberShape,
  true: { type: "true" } as LiteralShape,
  false: { type: "false" } as LiteralShape,
  null: { type: "null" } as LiteralShape,
}
everyShape.push(...Object.values(WHOLE))

export const EVERY_SHAPE: ValueShape[] = everyShape

export function union(path: string, shapes: ValueShape[]): Schema {
  const schema = new Schema(path, { kind: "shapes", shapes })
  schema.shapes = shapes
  return schema
}

/** Constrains the values of one type, and lets all others pass, as most keywords do. */
export function constraint(path: string, shape: ValueShape): Schema {
  return union(
    path,
    EVERY_SHAPE.map((whole) => (whole.type === shape.type ? shape : whole)),
  )
}

export function combine(kind: "all" | "any" | "one", path: string, parts: Schema[]): Schema {
  return parts.length === 1 ? parts[0] : new Schema(path, { kind, parts })
}

export function not(schema: Schema): Schema {
  if (schema === ANYTHING) return NOTHING
  if (schema === NOTHING) return ANYTHING
  if (!schema.negation) {
    schema.negation = new Schema(schema.path, { kind: "not", part: schema })
    schema.negation.negation = schema
  }
  return schema.negation
}

/**
 * The conjunction. The same terms in the same order give the same object, and no term counts twice, so recursive
 * schemas have finitely many conjunctions.
 */
export function both(a: Schema, b: Schema): Schema {
  if (a === b || b === ANYTHING || a === NOTHING) return a
  if (a === ANYTHING || b === NOTHING) return b
  if (b.terms) return b.terms.reduce(both, a)
  const terms = a.terms ?? [a]
  if (terms.includes(b)) return a
  if (b.negation && terms.includes(b.negation)) return NOTHING
  let conjunction = a.conjunctions?.get(b)
  if (!conjunction) {
    conjunction = new Schema(b.path, { kind: "all", parts: [a, b] }, [...terms, b])
    ;(a.conjunctions ??= new WeakMap()).set(b, conjunction)
  }
  return conjunction
}

export function itemAt(shape: ArrayShape, index: number): Schema {
  return shape.prefix[index] ?? shape.rest
}

/** What the rules ask of the value of `key`. */
export function ruledValue(rules: KeyRule[], key: string): Schema {
  let schema = ANYTHING
  for (const rule of rules) if (covers(rule, key)) schema = both(schema, rule.schema)
  return schema
}

export function covers(rule: KeyRule, key: string): boolean {
  return !rule.keys || matches(rule.keys, key)
}
