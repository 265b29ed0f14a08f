import type { Schema } from "../schema/schema.ts"

/** What the plan of an object or array must know of the schemas inside it. */
export interface SchemaFacts {
  readonly extraKeys: boolean
  /** Whether some value can be generated. */
  isSatisfiable(schema: Schema): boolean
  /** Gives up on a shape that cannot be enforced: by throwing, unless generation has begun. It is then left out. */
  refuse(keyword: string, path: string, reason: string): false
  /** How many different values can be generated, counting no further than `enough`. */
  count(schema: Schema, enough: number): Count
}

export interface Count {
  atLeast: number
  /** Whether there are known to be no more, if there are not enough. */
  exact: boolean
}
