// The ways through an object, a member at a time. Only steps from which the object can still be finished are offered.
//
// Declared keys come in order. Keys that the schema names elsewhere ("loose") come in any order once no required
// declared key is missing, and keys that it does not name ("extra") once no required key at all is: a model that has
// not seen the schema is led to the keys that it must write. Where keys may come in any order, every named
// key is loose, and no key waits for another.

import type { KeyOrder } from "../../../grammar/nodes.ts"
import {
  ANYTHING as ANY_KEY,
  complement,
  intersection,
  isEmpty,
  matches,
  NOTHING as NO_KEY,
  type Term,
  union,
} from "../../regex/index.ts"
import { nested, spend } from "../budget.ts"
import { common, countStrings, outside } from "../schema/language.ts"
import {
  ANYTHING,
  both,
  covers,
  type KeyRule,
  NOTHING,
  type ObjectShape,
  type Property,
  ruledValue,
  type Schema,
} from "../schema/schema.ts"
import type { SchemaFacts } from "./schema-facts.ts"

/** With so many keys to choose from, an object that needs one of them is taken never to run out. */
const PLENTY = 100_000

export interface ObjectCursor {
  /** The first declared key that may still come. */
  position: number
  /** The members so far, as far as the count still matters. */
  count: number
  /** How many loose keys have not come yet, and how many of those are required. */
  loose: number
  required: number
  /** How many extra keys have come. */
  extra: number
  /** The `some` rules that no member has met yet. */
  pending: KeyRule[]
}

/** One member: its value's schema, and where the object stands after it. */
export interface MemberStep {
  schema: Schema
  cursor: ObjectCursor
}

export interface NamedKey extends Property {
  key: string
  /** Among the declared keys; absent for a loose one. */
  index?: number
}

export class ObjectPlan {
  /** Absent if no object can be generated. */
  readonly start: ObjectCursor | undefined
  /** The named keys that can have a value. */
  readonly declared: NamedKey[] = []
  readonly loose: NamedKey[] = []
  /** How many declared keys are required from each position on. */
  private readonly requiredFrom: number[] = []
  /** The keys that can have a value, were they not named. */
  readonly extra: Term
  private readonly witnesses = new Map<KeyRule, Term>()
  /** How many named keys `extra` holds. */
  private namedExtra: number | undefined
  /** The schema of every extra key, or null if they differ. */
  private extraValue: Schema | null | undefined

  constructor(
    readonly shape: ObjectShape,
    private readonly facts: SchemaFacts,
    private readonly keyOrder: KeyOrder = "schema",
  ) {
    const { properties, some, path = "#" } = shape
    spend(properties.size, path)
    const undeclared = undeclaredKeys(shape, facts)
    this.extra = this.keysWith(undeclared, ANYTHING)
    const indices = new Set(shape.declared)
    for (const key of indices) {
      const property = properties.get(key)!
      if (!facts.isSatisfiable(property.schema)) continue
      if (keyOrder === "any") this.loose.push({ key, ...property })
      else this.declared.push({ key, index: this.declared.length, ...property })
    }
    for (const [key, property] of properties) {
      const isLoose = !indices.has(key) && (property.wanted || matches(undeclared, key))
      if (isLoose && facts.isSatisfiable(property.schema)) this.loose.push({ key, ...property })
    }
    let required = 0
    for (let index = this.declared.length; index >= 0; index--) {
      this.requiredFrom.push(this.declared[index]?.required ? ++required : required)
    }
    this.requiredFrom.reverse()

    const isRequired = (property: Property): boolean => property.required
    const looseRequired = this.loose.filter(isRequired).length
    if (required + looseRequired < [...properties.values()].filter(isRequired).length) return
    for (const rule of some) {
      const keys = this.keysWith(common(undeclared, rule.keys)!, rule.schema)
      const room = this.room(keys, PLENTY)
      if (room > 0 && room < PLENTY)
        facts.refuse("not", path, "it calls for one of a few keys that only a pattern names")
      if (room < PLENTY) return
      this.witnesses.set(rule, keys)
    }
    const start = { position: 0, count: 0, loose: this.loose.length, required: looseRequired, extra: 0, pending: some }
    if (shape.min <= shape.max && this.isFeasible(start)) this.start = start
  }

  canClose(cursor: ObjectCursor): boolean {
    return cursor.count >= this.shape.min && this.stillNeeded(cursor) === 0
  }

  /** Whether the members that have to come are too few for `minProperties`. */
  needsOptionalMembers(cursor: ObjectCursor): boolean {
    return cursor.count + this.stillNeeded(cursor) < this.shape.min
  }

  /** Whether any member may come next. */
  canGrow(cursor: ObjectCursor): boolean {
    if (this.shape.max === Infinity && cursor.position < this.declared.length) return true
    const loose = this.looseKeys(cursor)
    if ((loose !== "none" && cursor[loose] > 0) || this.declaredKeys(cursor).length > 0) return true
    const extra = this.extraKeys(cursor)
    return extra === this.extra ? this.hasExtraKeys(cursor, 1) : extra !== NO_KEY
  }

  /** The declared keys that may come next. */
  declaredKeys(cursor: ObjectCursor): NamedKey[] {
    const keys: NamedKey[] = []
    for (let index = cursor.position; index < this.declared.length; index++) {
      keys.push(this.declared[index])
      if (this.declared[index].required) break
    }
    const isCounted = this.shape.min > cursor.count + 1 || this.shape.max < Infinity
    return isCounted ? keys.filter((key) => this.isFeasible(this.afterNamed(cursor, key).cursor)) : keys
  }

  /** Which of the loose keys that are left may come next: all, only those that are required, or none. */
  looseKeys(cursor: ObjectCursor): "loose" | "required" | "none" {
    if (this.requiredFrom[cursor.position] > 0) return "none"
    return this.hasSpare(cursor) ? "loose" : "required"
  }

  afterNamed(cursor: ObjectCursor, { index, schema, required }: NamedKey): MemberStep {
    const isLoose = index === undefined
    const next = {
      position: isLoose ? cursor.position : index + 1,
      count: this.countAfter(cursor),
      loose: cursor.loose - Number(isLoose),
      required: cursor.required - Number(isLoose && required),
      extra: cursor.extra,
      pending: cursor.pending,
    }
    return { schema, cursor: next }
  }

  /** The extra keys that may come next, once the named and the taken ones are set aside. */
  extraKeys(cursor: ObjectCursor): Term {
    if (this.keyOrder === "schema" && this.stillNeeded(cursor) > cursor.pending.length) return NO_KEY
    return this.hasSpare(cursor) ? this.extra : this.witnessKeys(cursor)
  }

  /** The extra keys that can meet a pending rule. */
  witnessKeys({ pending }: ObjectCursor): Term {
    return union(pending.map((rule) => this.witnesses.get(rule)!))
  }

  /** One step for each set of pending rules that the member may meet. */
  afterExtra(cursor: ObjectCursor, key: string): MemberStep[] {
    const after = { ...cursor, count: this.countAfter(cursor), extra: cursor.extra + 1 }
    let steps: MemberStep[] = [{ schema: ruledValue(this.shape.every, key), cursor: after }]
    for (const rule of cursor.pending.filter((pending) => covers(pending, key))) {
      spend(10 * steps.length, this.shape.path)
      const meeting = steps.map((step) => ({
        schema: both(step.schema, rule.schema),
        cursor: { ...after, pending: step.cursor.pending.filter((other) => other !== rule) },
      }))
      steps = [...steps, ...meeting.filter(({ schema }) => this.facts.isSatisfiable(schema))]
    }
    return steps.filter((step) => step.cursor.count + this.stillNeeded(step.cursor) <= this.shape.max)
  }

  /** Whether any member may follow one more extra key. */
  canGrowAfterExtra(cursor: ObjectCursor): boolean {
    if (this.shape.max === Infinity && this.extra === ANY_KEY) return true
    return this.canGrow({ ...cursor, count: this.countAfter(cursor), extra: cursor.extra + 1 })
  }

  /** The schema of the next extra key, if its name has no bearing on that. */
  anyExtraValue(cursor: ObjectCursor): Schema | undefined {
    if (this.extraValue === undefined) {
      const rules = this.shape.every.filter(
        ({ keys, schema }) => schema !== NOTHING && !isEmpty(common(this.extra, keys)!),
      )
      const coverAll = rules.every(({ keys }) => !keys || isEmpty(intersection([this.extra, complement(keys)])))
      this.extraValue = coverAll ? rules.map(({ schema }) => schema).reduce(both, ANYTHING) : null
    }
    return cursor.pending.length === 0 ? (this.extraValue ?? undefined) : undefined
  }

  private isFeasible(cursor: ObjectCursor): boolean {
    const { min, max } = this.shape
    if (cursor.count + this.stillNeeded(cursor) > max) return false
    return this.hasExtraKeys(cursor, min - cursor.count - (this.declared.length - cursor.position) - cursor.loose)
  }

  private stillNeeded(cursor: ObjectCursor): number {
    return this.requiredFrom[cursor.position] + cursor.required + cursor.pending.length
  }

  /** Whether there is room for a member that the object does not need. */
  private hasSpare(cursor: ObjectCursor): boolean {
    return cursor.count + this.stillNeeded(cursor) < this.shape.max
  }

  private countAfter({ count }: ObjectCursor): number {
    return this.shape.max < Infinity ? count + 1 : Math.min(count + 1, this.shape.min)
  }

  /** Whether so many more extra keys can be found. */
  private hasExtraKeys({ extra }: ObjectCursor, count: number): boolean {
    if (count <= 0 || this.extra === ANY_KEY) return true
    const needed = count + extra + (this.namedExtra ??= this.countNamed(this.extra))
    return countStrings(this.extra, needed) === needed
  }

  /** How many of `keys` are not named, counting no further than `enough`. */
  private room(keys: Term, enough: number): number {
    const named = this.countNamed(keys)
    return countStrings(keys, enough + named) - named
  }

  private countNamed(keys: Term): number {
    return [...this.shape.properties.keys()].filter((key) => matches(keys, key)).length
  }

  /** Those of `keys` for which some value suits both `schema` and the `every` rules that cover the key. */
  private keysWith(keys: Term, schema: Schema, rules = this.shape.every): Term {
    if (isEmpty(keys) || !this.facts.isSatisfiable(schema)) return NO_KEY
    const isCompatible = (rule: KeyRule): boolean => this.facts.isSatisfiable(both(schema, rule.schema))
    const [rule, ...others] = rules.filter(isCompatible)
    const ruledOut = rules.filter((each) => !isCompatible(each)).map((each) => each.keys ?? ANY_KEY)
    const left = intersection([keys, outside(ruledOut)])
    if (
      !rule ||
      this.facts.isSatisfiable(others.reduce((all, each) => both(all, each.schema), both(schema, rule.schema)))
    )
      return left
    // The rules that are left clash only with each other, so the keys are split by the first.
    return nested(rule.schema.path, () => {
      const covered = this.keysWith(common(left, rule.keys)!, both(schema, rule.schema), others)
      return rule.keys
        ? union([covered, this.keysWith(intersection([left, complement(rule.keys)]), schema, others)])
        : covered
    })
  }
}

/** The keys that may be generated without being declared. */
export function undeclaredKeys(shape: ObjectShape, { extraKeys }: SchemaFacts): Term {
  return extraKeys || shape.open || !shape.declared ? ANY_KEY : union(shape.patterns)
}
