// A Zod schema as a JSON Schema whose every value passes it. Zod's own toJSONSchema() promises no such thing: it drops
// regex flags, overwrites and one side of each pipe, and closes both sides of an intersection against each other.
import { type $ZodCheck, type $ZodDiscriminatedUnionDef, type $ZodType, globalRegistry, regexes } from "zod/v4/core"
import { EspalierError, messageOf } from "../../errors.ts"
import { arraySchema, type Child, objectSchema } from "./containers.ts"
import { everythingTaken } from "./exclusion.ts"
import { asText, numberSchema } from "./numbers.ts"
import {
  allOf,
  chain,
  type DefOf,
  defOf,
  type JsonSchema,
  passes,
  Unenforceable,
  type Stage,
  stagesOf,
  UNKNOWN,
} from "./stages.ts"
import { patternOf } from "./patterns.ts"
import { stringSchema } from "./strings.ts"
import { tryFunctions, withoutResultType } from "./trial.ts"

type TypeStage = Extract<Stage, { kind: "type" }>

/** The kind of JSON value that each of Zod's types takes. */
const KINDS: Record<string, string | undefined> = {
  array: "array",
  number: "number",
  object: "object",
  record: "object",
  string: "string",
  template_literal: "string",
  tuple: "array",
}
/** What every JavaScript engine reads alike as a Date. */
const ISO_DATE = new RegExp(`${regexes.date.source}|${regexes.datetime({ offset: true }).source}`)
const MAX_SCHEMAS = 250_000
const ANNOTATIONS = ["default", "deprecated", "description", "examples", "title"]

export function fromZod(schema: $ZodType): JsonSchema {
  const converter = new Converter(schema)
  const root = converter.convert(schema, "#")
  const defs = converter.defs.size > 0 && { $defs: Object.fromEntries(converter.defs) }
  return { $schema: "https://json-schema.org/draft/2020-12/schema", ...root, ...defs }
}

class Converter {
  readonly defs = new Map<string, JsonSchema>()
  readonly #root: $ZodType
  /** The schemas that are being converted, and those that stand under `$defs`, with their names there. */
  readonly #names = new Map<$ZodType, string | undefined>()
  #count = 0

  constructor(root: $ZodType) {
    this.#root = root
  }

  convert(schema: $ZodType, path: string): JsonSchema {
    if (this.#names.has(schema)) return this.#reference(schema)
    this.#names.set(schema, undefined)
    const converted = this.#inline(schema, path)
    const isShared = this.#names.get(schema) !== undefined || globalRegistry.get(schema)?.id !== undefined
    if (!isShared || schema === this.#root) {
      this.#names.delete(schema)
      return converted
    }
    const reference = this.#reference(schema)
    this.defs.set(this.#names.get(schema)!, converted)
    return reference
  }

  #reference(schema: $ZodType): JsonSchema {
    if (schema === this.#root) return { $ref: "#" }
    const id = globalRegistry.get(schema)?.id ?? ""
    const name = this.#names.get(schema) ?? (/^\w+$/.test(id) && !this.defs.has(id) ? id : `__schema${this.defs.size}`)
    this.#names.set(schema, name)
    if (!this.defs.has(name)) this.defs.set(name, {})
    return { $ref: `#/$defs/${name}` }
  }

  #inline(schema: $ZodType, path: string): JsonSchema {
    try {
      const notes: JsonSchema = {}
      return annotated(this.#ofStages(stagesOf(schema, notes), schema, path), notes)
    } catch (error) {
      if (error instanceof EspalierError) throw error
      throw new EspalierError("unsupported", `This Zod schema cannot be enforced at ${path}: ${messageOf(error)}.`)
    }
  }

  /** `whole` is the schema that the stages came from. */
  #ofStages(all: Stage[], whole: $ZodType, path: string): JsonSchema {
    const stages = withoutResultType(all)
    if (++this.#count > MAX_SCHEMAS) {
      throw new EspalierError("limit", `A Zod schema has ${MAX_SCHEMAS.toLocaleString("en")} parts at most.`)
    }
    const types = stages.filter((stage) => stage.kind === "type")
    const union = types.find(({ schema }) => defOf(schema).type === "union" && !schema._zod.toJSONSchema)
    if (union) return this.#ofUnion(union, stages, whole, path)
    if (types.some(({ schema }) => defOf(schema).type === "never")) return { not: {} }

    // Where the values can be listed, Zod itself says which of them pass.
    const listed = types.map(({ schema }) => valuesOf(schema)).find(Boolean)
    if (listed) {
      const passing = stages.length === 1 ? listed : listed.filter((value) => passes(whole, value))
      return passing.length > 0 ? listing(passing) : tryFunctions(stages, whole, { not: {} })
    }

    const checks = stages.flatMap((stage) => (stage.kind === "check" ? stage.check : []))
    if (checks.some((check) => check._zod.def.check === "custom")) {
      const refusal = `refine() at ${path === "#" ? "#/" : path} is code, which no grammar can hold`
      throw new EspalierError("unsupported", `This Zod schema cannot be enforced: ${refusal}`)
    }
    return tryFunctions(stages, whole, this.#ofTypes(types, checks, path))
  }

  #ofUnion(union: TypeStage, stages: Stage[], whole: $ZodType, path: string): JsonSchema {
    const def = defOf(union.schema) as DefOf<"union"> & Partial<$ZodDiscriminatedUnionDef>
    const keyword = def.discriminator === undefined ? "anyOf" : "oneOf"
    const isXor = def.inclusive === false && def.discriminator === undefined && def.options.length > 1
    const joint = isXor && union.joint === "pooled" ? "nested" : union.joint
    const options = def.options.map((option, index) => {
      const at = `${path}/${keyword}/${index}`
      if (stages.length === 1 && union.joint === "none") return this.convert(option, at)
      const notes: JsonSchema = {}
      const chosen = stages.flatMap((stage) => (stage === union ? stagesOf(option, notes, joint) : stage))
      return annotated(this.#ofStages(chosen, whole, at), notes)
    })
    if (def.discriminator !== undefined) {
      const key = def.discriminator
      const isAmbiguous = def.options.filter((option) => option._zod.propValues?.[key]?.has(undefined)).length > 1
      return { oneOf: options, ...(isAmbiguous && { required: [key] }) }
    }
    if (!isXor) return anyOf(options)
    const rivals = (own: number): JsonSchema[] =>
      def.options.toSpliced(own, 1).map((option) => everythingTaken(option, `option${this.#count++}`))
    return { anyOf: options.map((option, index) => ({ allOf: [option, { not: { anyOf: rivals(index) } }] })) }
  }

  #ofTypes(all: TypeStage[], checks: $ZodCheck[], path: string): JsonSchema {
    const types = all.filter(({ schema }) => schema !== UNKNOWN)
    const unknown = types.length < all.length ? [UNKNOWN] : []
    if (types.some(({ schema }) => schema._zod.toJSONSchema)) {
      return allOf(
        types.map(({ schema }) => (schema._zod.toJSONSchema?.() as JsonSchema) ?? this.convert(schema, path)),
      )
    }
    const defs = types.map(({ schema }) => defOf(schema))
    const [last, ...before] = defs.toReversed()
    if (last?.type === "date" && last.coerce && before.every(({ type }) => type === "string")) {
      if (checks.some(({ _zod }) => _zod.def.check.endsWith("_than")))
        throw new Unenforceable("the bounds of a date cannot be held")
      return stringSchema(checks, true, [patternOf(ISO_DATE)])
    }
    const foreign = defs.find(({ type }) => !KINDS[type])
    if (foreign) throw new Unenforceable(`JSON has no value of the type "${foreign.type}"`)
    const kinds = [...new Set(defs.map(({ type }) => KINDS[type]))]
    const isJoint = types.some(({ joint }) => joint !== "none")

    const [number, ...later] = defs.slice(defs.findIndex(({ type }) => type === "number"))
    const isCoerced = number?.type === "number" && number.coerce && later.every(({ type }) => type === "number")
    if (kinds.join() === "string,number" && isCoerced && !isJoint) {
      const isOfText = (check: $ZodCheck): boolean => /length|string/.test(check._zod.def.check)
      const { pattern } = asText(numberSchema(checks.filter((check) => !isOfText(check))))
      return stringSchema(checks.filter(isOfText), true, [pattern as string])
    }
    // Options of a union that cannot meet the rest are just never written.
    if (kinds.length > 1) return { not: {} }

    const child: Child = (schemas, ...steps) =>
      schemas.length === 0
        ? {}
        : this.convert(chain([...schemas, ...unknown], isJoint ? "intersection" : "pipe"), [path, ...steps].join("/"))
    if (kinds[0] === "array") return arraySchema(defs as DefOf<"array" | "tuple">[], checks, child)
    if (kinds[0] === "number") return numberSchema(checks)
    if (kinds[0] === "string") {
      const templates = types.filter((_, index) => defs[index].type === "template_literal")
      const patterns = templates.map(({ schema }) => patternOf(schema._zod.pattern!))
      return stringSchema(checks, isJoint, patterns)
    }
    const other = checks.find(({ _zod }) => _zod.def.check !== "overwrite")
    if (other) throw new Unenforceable(`the check "${other._zod.def.check}" cannot be held here`)
    if (kinds.length === 0) return {}
    const joint = types.every((type) => type.joint === "pooled") ? "pooled" : isJoint ? "nested" : "none"
    const keysOf = (keys: $ZodType): JsonSchema => asText(this.#inline(keys, `${path}/propertyNames`))
    return objectSchema(defs as DefOf<"object" | "record">[], joint, child, keysOf)
  }
}

function valuesOf(schema: $ZodType): unknown[] | undefined {
  const { bag, def, values, toJSONSchema } = schema._zod
  if (toJSONSchema) return undefined
  if (bag.truthy) return [bag.truthy, bag.falsy].flat()
  if (def.type === "boolean") return [true, false]
  if (!values || !["enum", "literal", "null"].includes(def.type)) return undefined
  const isJson = (value: unknown): boolean =>
    value === null || Number.isFinite(value) || /string|boolean/.test(typeof value)
  const foreign = [...values].findIndex((value) => !isJson(value))
  if (foreign >= 0) throw new Unenforceable(`JSON has no value ${String([...values][foreign])}`)
  return [...values]
}

function listing(values: unknown[]): JsonSchema {
  const [type, ...others] = new Set(values.map((value) => (value === null ? "null" : typeof value)))
  if (values.length === 0) return { not: {} }
  if (others.length > 0) return { enum: values }
  if (type === "null" || (type === "boolean" && values.length === 2)) return { type }
  return values.length === 1 ? { type, const: values[0] } : { type, enum: values }
}

function anyOf(options: JsonSchema[]): JsonSchema {
  if (options.length === 0) return { not: {} }
  if (!options.every((option) => Object.keys(option).join() === "type")) return { anyOf: options }
  const types = [...new Set(options.flatMap(({ type }) => type))]
  return { type: types.length === 1 ? types[0] : types }
}

/** Metadata may hold keywords. They add to what the schema says, and never replace it. */
function annotated(schema: JsonSchema, { id: _, ...notes }: JsonSchema): JsonSchema {
  const clashes = Object.keys(notes).some((keyword) => keyword in schema && !ANNOTATIONS.includes(keyword))
  return clashes ? { ...notes, allOf: [schema] } : { ...schema, ...notes }
}
