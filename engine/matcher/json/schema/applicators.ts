// Keywords that apply other schemas to the same value. Both the reader and `unevaluated*` walk them.

import type { Keywords } from "./keywords.ts"
import { ANYTHING, constraint, not, NOTHING, type Schema, union, WHOLE } from "./schema.ts"

export const REFERENCES: readonly string[] = ["$ref", "$dynamicRef", "$recursiveRef"]

/** The two ways through `if`, each as the schemas that must then hold. */
export function conditionalOf(keywords: Keywords): Schema[][] {
  const condition = keywords.schema("if")!
  return [
    [condition, keywords.schema("then") ?? ANYTHING],
    [not(condition), keywords.schema("else") ?? ANYTHING],
  ]
}

/** What must hold of an object that has `key`, from the three keywords that say so. */
export function dependenciesOf(keywords: Keywords): { key: string; schema: Schema }[] {
  const dependencies = []
  for (const keyword of ["dependencies", "dependentRequired", "dependentSchemas"]) {
    for (const [key, value] of keywords.members(keyword) ?? []) {
      const names = typeof value === "string" ? [value] : Array.isArray(value) && keywords.names(keyword, value)
      dependencies.push({ key, schema: names ? requiring(keywords.path, names) : keywords.named(keyword, key, value) })
    }
  }
  return dependencies
}

/** All values but the objects that have this key. */
export function lacking(path: string, key: string): Schema {
  const properties = new Map([[key, { schema: NOTHING, required: false, wanted: false }]])
  return constraint(path, { ...WHOLE.object, path, properties })
}

/** All values but the objects that lack this key. */
export function having(path: string, key: string): Schema {
  const properties = new Map([[key, { schema: ANYTHING, required: true, wanted: true }]])
  return constraint(path, { ...WHOLE.object, path, properties })
}

/** The objects that have all these keys. */
export function requiring(path: string, keys: string[]): Schema {
  const properties = new Map(keys.map((key) => [key, { schema: ANYTHING, required: true, wanted: true }]))
  return union(path, [{ ...WHOLE.object, path, properties }])
}
