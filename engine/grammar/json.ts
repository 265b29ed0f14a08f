import { toJSONSchema, type $ZodType } from "zod/v4/core"
import { EspalierError, messageOf } from "../errors.ts"
import { Grammar } from "./grammar.ts"
import type { JsonWhitespace, SpanOptions } from "./nodes.ts"
import { checkOptions, fail, FLAG, WHITESPACE } from "./options.ts"
import { isPlainObject } from "./parts.ts"

export interface JsonOptions extends SpanOptions {
  /** `"spaced"`, the default, writes `", "` and `": "`. `"flexible"` lets the model lay it out, within bounds. */
  whitespace?: JsonWhitespace
  /** Allows undeclared keys where an object declares some and is silent on others. */
  extraKeys?: boolean
}

/**
 * JSON that fits a schema: JSON Schema as an object or as text, or a Zod schema. The capture is the parsed value.
 * @example json(z.object({ city: z.string(), people: z.int() }), { name: "place" })
 */
export function json(schema: object | boolean | string = true, options: JsonOptions = {}): Grammar {
  return new Grammar({
    kind: "json",
    schema: toSchemaText(schema),
    whitespace: "spaced",
    extraKeys: false,
    ...checkOptions("json", options, { whitespace: WHITESPACE, extraKeys: FLAG }),
  })
}

function toSchemaText(schema: unknown): string {
  if (typeof schema === "string") return schema.replace(/^\uFEFF/, "")
  if (typeof schema === "boolean") return String(schema)
  if (!isPlainObject(schema)) fail("json() takes a JSON Schema, as an object or as text, or a Zod schema.")
  const plain = "_zod" in schema ? fromZod(schema as unknown as $ZodType) : schema
  try {
    return JSON.stringify(plain, refuseNonJson)
  } catch (error) {
    return fail(`The schema of json() is not JSON: ${messageOf(error)}`)
  }
}

function refuseNonJson(key: string, value: unknown): unknown {
  if (value instanceof RegExp) throw new Error(`"${key}" is a RegExp. Give its source.`)
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error(`"${key}" is ${value}.`)
  return value
}

function fromZod(schema: $ZodType): unknown {
  try {
    return toJSONSchema(schema, {
      // Zod leaves refinements out of its JSON Schema without a word.
      override({ zodSchema, path }): void {
        if (zodSchema._zod.def.checks?.some((check) => check._zod.def.check === "custom")) {
          throw new Error(`refine() at #/${path.join("/")} is code, which no grammar can hold`)
        }
      },
    })
  } catch (error) {
    throw new EspalierError("unsupported", `This Zod schema cannot be enforced: ${messageOf(error)}`)
  }
}
