// The ways through an array, an item at a time. Only steps from which the array can still be finished are offered.

import { nested, spend } from "../budget.ts"
import { type ArrayShape, both, itemAt, not, type Schema } from "../schema/schema.ts"
import type { SchemaFacts } from "./schema-facts.ts"

/** How far the values of unique items are counted. */
const PLENTY = 2000

export interface ArrayCursor {
  /** The items so far, as far as their number still matters. */
  index: number
  /** For each `contains`, the items so far that count towards it. */
  counts: number[]
}

/** One item: its schema, and where the array stands after it. */
export interface ItemStep {
  schema: Schema
  cursor: ArrayCursor
}

export class ArrayPlan {
  /** Absent if no array can be generated. */
  readonly start: ArrayCursor | undefined
  /** From this index on, all items are treated alike. */
  private readonly tail: number
  private readonly feasible = new Map<string, boolean>()
  private readonly counts = new Map<Schema, number>()

  constructor(
    readonly shape: ArrayShape,
    private readonly facts: SchemaFacts,
  ) {
    const { min, max, contains, repeats, unique } = shape
    this.tail = Math.max(shape.prefix.length, ...contains.map(({ from }) => from))
    const start = { index: 0, counts: contains.map(() => 0) }
    if (min > max || contains.some((counts) => counts.min > counts.max) || !this.isFeasible(start)) return
    if (repeats) facts.refuse("uniqueItems", repeats, "it can be required, but not ruled out")
    else if (!unique || this.hasEnoughValues(unique)) this.start = start
  }

  canClose(cursor: ArrayCursor): boolean {
    return cursor.index >= this.shape.min && this.containsEnough(cursor)
  }

  /** The ways to add an item. */
  steps(cursor: ArrayCursor): ItemStep[] {
    return this.candidates(cursor).filter((step) => this.isFeasible(step.cursor))
  }

  /** True only if the schema has more than `taken` values. */
  hasSpareValue(schema: Schema, taken: number): boolean {
    if (!this.counts.has(schema)) this.counts.set(schema, this.facts.count(schema, PLENTY).atLeast)
    return taken < this.counts.get(schema)!
  }

  /** One step for each set of `contains` towards which the item may count. */
  private candidates({ index, counts }: ArrayCursor): ItemStep[] {
    const { shape } = this
    if (index >= shape.max) return []
    const next = shape.max < Infinity ? index + 1 : Math.min(index + 1, Math.max(shape.min, this.tail))
    let steps: ItemStep[] = [{ schema: itemAt(shape, index), cursor: { index: next, counts } }]
    shape.contains.forEach(({ schema, from, min, max }, which) => {
      const count = counts[which]
      if (index < from || (count >= min && max === Infinity)) return
      spend(10 * steps.length, shape.path)
      // A match may go uncounted, unless there could be too many, or it uses up a value that is needed later.
      const mustCount = max < Infinity || shape.unique
      const passing = steps.map((step) => (mustCount ? { ...step, schema: both(step.schema, not(schema)) } : step))
      const counting = (count < max ? steps : []).map((step) => ({
        schema: both(step.schema, schema),
        cursor: { index: next, counts: step.cursor.counts.with(which, count + 1) },
      }))
      steps = [...counting, ...passing].filter((step) => this.facts.isSatisfiable(step.schema))
    })
    return steps.filter((step) => this.facts.isSatisfiable(step.schema))
  }

  private isFeasible(cursor: ArrayCursor): boolean {
    const { min, max, contains, prefix, rest } = this.shape
    const { index, counts } = cursor
    if (this.canClose(cursor)) return true
    if (contains.some((wanted, which) => wanted.min - counts[which] > max - index)) return false
    if (this.containsEnough(cursor) && contains.every((wanted) => wanted.max === Infinity)) {
      const missing = [...prefix.slice(index, min), ...(min > prefix.length ? [rest] : [])]
      return missing.every((item) => this.facts.isSatisfiable(item))
    }
    const key = keyOf(cursor)
    if (!this.feasible.has(key))
      this.feasible.set(
        key,
        nested(this.shape.path ?? "#", () => this.search(cursor)),
      )
    return this.feasible.get(key)!
  }

  private search(cursor: ArrayCursor): boolean {
    // In the tail, items that count towards nothing may as well come last, where any number of them will do.
    return this.candidates(cursor).some((step) =>
      cursor.index >= this.tail && step.cursor.counts === cursor.counts
        ? this.containsEnough(cursor)
        : this.isFeasible(step.cursor),
    )
  }

  private containsEnough({ counts }: ArrayCursor): boolean {
    return this.shape.contains.every(({ min }, which) => counts[which] >= min)
  }

  /** Whether unique items can never run out before the array may close. */
  private hasEnoughValues(path: string): boolean {
    const { shape, tail } = this
    const { min, max, contains, rest } = shape
    const refuse = (reason: string): false => this.facts.refuse("uniqueItems", path, reason)
    const isPlain =
      tail === 0 && contains.every((wanted) => wanted.max === Infinity) && (contains.length < 2 || max === Infinity)
    if (contains.length > 0 && !isPlain) return refuse("it cannot be combined with this use of contains")
    const needs: [Schema, number][] = contains.map((wanted) => [both(rest, wanted.schema), wanted.min])
    for (let index = 1; index < Math.min(min, tail); index++) needs.push([itemAt(shape, index), index + 1])
    if (min > tail) needs.push([rest, min])
    return needs.every(([schema, needed]) => {
      if (needed < 2) return true
      const { atLeast, exact } = this.facts.count(schema, needed)
      if (atLeast >= needed || (exact && tail === 0)) return atLeast >= needed
      return refuse(`the items may run out of different values before there are ${needed}`)
    })
  }
}

export function keyOf({ index, counts }: ArrayCursor): string {
  return `${index} ${counts.join()}`
}
