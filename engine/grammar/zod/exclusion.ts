// What the other options of z.xor() must not take. Zod takes more than is ever generated: it strips unknown keys, say.
import { type $ZodCheck, type $ZodType, registry, toJSONSchema } from "zod/v4/core"
import { defOf, type JsonSchema, stagesOf } from "./stages.ts"
import { patternOf } from "./patterns.ts"

/** A schema that allows at least all that `schema` takes. `id` lets it stand inside another. */
export function everythingTaken(schema: $ZodType, id: string): JsonSchema {
  const { $schema: _, ...taken } = toJSONSchema(schema, {
    io: "input",
    metadata: registry(),
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const wider = widened(zodSchema, jsonSchema)
      if (!wider) return
      for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword]
      Object.assign(jsonSchema, wider)
    },
  })
  return JSON.stringify(taken).includes('"$ref"') ? { $id: id, ...taken } : taken
}

function widened(schema: $ZodType, written: JsonSchema): JsonSchema | undefined {
  const def = defOf(schema)
  if (def.type === "catch" || ("coerce" in def && def.coerce)) return {}
  if (def.type === "pipe" && defOf(def.in).type === "transform") return {}
  if (def.type === "record" && def.mode === "loose") return { type: "object" }
  if (def.type === "intersection") {
    // One side may take a key that the other rejects.
    const open = (side: JsonSchema): JsonSchema => ({
      ...side,
      additionalProperties: undefined,
      propertyNames: undefined,
    })
    return { allOf: (written.allOf as JsonSchema[]).map(open) }
  }
  if (def.type === "union" && written.oneOf) return { anyOf: written.oneOf }
  if (def.type === "object" && Array.isArray(written.required)) {
    return {
      ...written,
      required: written.required.filter(
        (key: string) => def.shape[key]._zod.optin === undefined && !(key in Object.prototype),
      ),
    }
  }
  if (def.type === "number") {
    // Zod lets a multiple of a fraction be slightly off.
    const multipleOf = Number.isInteger(written.multipleOf) ? written.multipleOf : undefined
    return {
      ...Object.fromEntries(Object.entries(written).filter(([, bound]) => bound !== Infinity && bound !== -Infinity)),
      multipleOf,
    }
  }
  if (def.type !== "string") return undefined

  // Only the checks before the first overwrite see the string as it is written.
  const rules: JsonSchema[] = []
  for (const stage of stagesOf(schema, {})) {
    if (stage.kind !== "check") continue
    if (stage.check._zod.def.check === "overwrite") break
    rules.push(ruleOf(stage.check))
  }
  return { type: "string", ...(rules.length > 0 && { allOf: rules }) }
}

function ruleOf(check: $ZodCheck): JsonSchema {
  const { format, pattern, length, minimum = length, maximum = length } = check._zod.def as unknown as JsonSchema
  if (pattern instanceof RegExp) return { pattern: patternOf(pattern) }
  return format === "url" ? { pattern: ":" } : { minLength: minimum, maxLength: maximum }
}
