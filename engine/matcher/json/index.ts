// JSON Schema as an automaton over bytes, in three stages: schema/ reads the document into unions of shapes, values/
// works out which of those can be generated and in what steps, and states/ spells the steps as JSON.

import { EspalierError } from "../../errors.ts"
import type { JsonWhitespace, KeyOrder } from "../../grammar/nodes.ts"
import type { MatchState } from "../match-state.ts"
import { nested } from "./budget.ts"
import { parseJson } from "./parse.ts"
import { shapesOf } from "./schema/normalize.ts"
import { readSchema } from "./schema/read.ts"
import type { Schema } from "./schema/schema.ts"
import { END } from "./states/combinators.ts"
import { ValueBuilder } from "./states/values.ts"
import { SPACINGS } from "./states/whitespace.ts"
import { Satisfiability } from "./values/satisfiability.ts"

export interface JsonStyle {
  whitespace: JsonWhitespace
  /** Whether an object that declares keys, and is silent on others, may have others. */
  extraKeys: boolean
  keyOrder?: KeyOrder
}

/** The JSON texts that are valid under a schema. Throws if the schema cannot be enforced, or allows nothing. */
export function jsonState(schemaText: string, { whitespace, extraKeys, keyOrder = "schema" }: JsonStyle): MatchState {
  const schema = readSchema(parseJson(schemaText), { dynamic: /"\$(dynamic|recursive)Ref"/.test(schemaText) })
  const satisfiability = new Satisfiability(extraKeys)
  nested("#", () => {
    if (!satisfiability.isSatisfiable(schema)) throw emptiness(schema, satisfiability)
    satisfiability.explore(schema)
  })
  return new ValueBuilder(satisfiability, SPACINGS[whitespace], keyOrder).value(schema, END)
}

/** Says why a schema allows nothing, as nearly as can be told. */
function emptiness(schema: Schema, satisfiability: Satisfiability): EspalierError {
  const needsExtraKeys = !satisfiability.extraKeys && new Satisfiability(true).isSatisfiable(schema)
  const reason = needsExtraKeys
    ? "it calls for keys that it does not declare. Declare them, or pass extraKeys: true"
    : "its keywords contradict each other, or it refers to itself with no way out"
  return new EspalierError(
    "empty-grammar",
    `No value matches the schema at ${culprit(schema, satisfiability).path || "#"}: ${reason}.`,
  )
}

/** Follows required keys down to the schema that has no value. */
function culprit(root: Schema, satisfiability: Satisfiability): Schema {
  const trail = new Set([root])
  for (const schema of trail) {
    const [shape, ...others] = shapesOf(schema)
    const properties = shape?.type === "object" && others.length === 0 ? [...shape.properties.values()] : []
    const empty = properties.find((property) => property.required && !satisfiability.isSatisfiable(property.schema))
    if (empty?.schema.path) trail.add(empty.schema)
  }
  return [...trail].at(-1)!
}
