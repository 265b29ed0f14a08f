// Takes the wrappers, pipes and intersections off a Zod schema, to find what one value has to pass.
import {
  $ZodIntersection,
  $ZodNull,
  $ZodPipe,
  $ZodUnion,
  $ZodUnknown,
  type $ZodCheck,
  type $ZodType,
  type $ZodTypes,
  globalRegistry,
} from "zod/v4/core"

export type JsonSchema = Record<string, unknown>

type AnyDef = $ZodTypes["_zod"]["def"]
export type DefOf<Type extends AnyDef["type"]> = Extract<AnyDef, { type: Type }>

/** What a value goes through, in Zod's order. */
export type Stage =
  | { kind: "type"; schema: $ZodType; joint: Joint }
  | { kind: "check"; check: $ZodCheck }
  /** A function that makes another value of it. With `mayReject`, it takes Zod's context, and so can add issues. */
  | { kind: "transform"; mayReject: boolean }

/**
 * How a type came to share its value with others. The sides of an intersection must give the same output. `pooled`
 * sides also reject a key only if all do, which does not hold for the `nested` objects inside them.
 */
export type Joint = "none" | "pooled" | "nested"

/** Why a schema cannot be enforced. The converter adds where. */
export class Unenforceable extends Error {}

const NULL = new $ZodNull({ type: "null" })
export const UNKNOWN: $ZodType = new $ZodUnknown({ type: "unknown" })
const nested = new WeakSet<$ZodType>()

export function defOf(schema: $ZodType): AnyDef {
  return (schema as $ZodTypes)._zod.def
}

/** The schema's stages. Its descriptions and other metadata are added to `notes`, the outermost last. */
export function stagesOf(schema: $ZodType, notes: JsonSchema, joint: Joint = "none"): Stage[] {
  const stages = innerStages(schema, notes, joint)
  const def = defOf(schema)
  if (def.type === "default") notes.default = def.defaultValue
  Object.assign(notes, globalRegistry.get(schema))
  // A format such as z.email() is its own first check.
  const own = schema._zod.traits.has("$ZodCheck") ? [schema as unknown as $ZodCheck] : []
  const checks = [...own, ...(schema._zod.def.checks ?? [])] as $ZodCheck[]
  for (const check of checks) {
    if (!["describe", "meta"].includes(check._zod.def.check)) stages.push({ kind: "check", check })
  }
  return stages
}

function innerStages(schema: $ZodType, notes: JsonSchema, joint: Joint): Stage[] {
  const def = defOf(schema)
  const of = (inner: $ZodType, within = joint): Stage[] => stagesOf(inner, notes, within)
  if (schema._zod.toJSONSchema) return [{ kind: "type", schema, joint }]
  switch (def.type) {
    case "any":
    case "unknown":
      // It constrains nothing, but hands the value on as it is, which the other side of an intersection must match.
      return joint === "none" ? [] : [{ kind: "type", schema: UNKNOWN, joint }]
    case "catch":
    case "default":
    case "nonoptional":
    case "optional":
    case "prefault":
    case "promise":
    case "readonly":
    case "success":
      return of(def.innerType)
    case "lazy":
      return of((schema as $ZodTypes & { _zod: { innerType: $ZodType } })._zod.innerType)
    case "nullable":
      return [{ kind: "type", schema: new $ZodUnion({ type: "union", options: [def.innerType, NULL] }), joint }]
    case "intersection": {
      const within = nested.has(schema) ? "nested" : "pooled"
      return [...of(def.left, within), ...of(def.right, within)]
    }
    case "transform":
      return [{ kind: "transform", mayReject: def.transform.length > 1 }]
    case "pipe": {
      // z.stringbool() names the words that its transform takes.
      if (schema._zod.bag.truthy) return [{ kind: "type", schema, joint }]
      const decode: Stage[] = def.transform ? [{ kind: "transform", mayReject: def.transform.length > 1 }] : []
      if (joint !== "none" && stripsWhatFollows(def))
        throw new Unenforceable("a pipe strips keys that it then asks for")
      const within = joint === "none" ? joint : "nested"
      return [...of(def.in, within), ...decode, ...of(def.out, within)]
    }
    default:
      return [{ kind: "type", schema, joint }]
  }
}

function stripsWhatFollows(pipe: DefOf<"pipe">): boolean {
  const [first, second] = [defOf(pipe.in), defOf(pipe.out)]
  if (first.type !== "object" || second.type !== "object" || first.catchall) return false
  return Object.entries(second.shape).some(([key, field]) => !Object.hasOwn(first.shape, key) && !field._zod.optin)
}

const chains = { pipe: new WeakMap(), intersection: new WeakMap() } as Record<
  "pipe" | "intersection",
  WeakMap<$ZodType, WeakMap<$ZodType, $ZodType>>
>

/** One schema for a key or item that several describe. The same ones give the same, so that recursion ends. */
export function chain(schemas: $ZodType[], by: "pipe" | "intersection"): $ZodType {
  return (by === "pipe" ? schemas : [...new Set(schemas)]).reduce((left, right) => {
    const after = chains[by].get(left) ?? new WeakMap<$ZodType, $ZodType>()
    chains[by].set(left, after)
    if (!after.has(right)) {
      const both =
        by === "pipe"
          ? new $ZodPipe({ type: by, in: left, out: right })
          : new $ZodIntersection({ type: by, left, right })
      nested.add(both)
      after.set(right, both)
    }
    return after.get(right)!
  })
}

/** Whether Zod takes the value. A function that throws or is asynchronous does not. */
export function passes(schema: $ZodType, value: unknown): boolean {
  return issuesOf(schema, value)?.length === 0
}

/** Undefined if a function throws or is asynchronous. */
export function issuesOf(schema: $ZodType, value: unknown): { code?: string }[] | undefined {
  try {
    // Run synchronously, Zod would drop a function's promise, and its rejection would end the process.
    const result = schema._zod.run({ value, issues: [] }, { async: true })
    if (!(result instanceof Promise)) return result.issues
    result.catch(() => {})
    return undefined
  } catch {
    return undefined
  }
}

/** A schema for the values that all of `schemas` allow. */
export function allOf(schemas: JsonSchema[]): JsonSchema {
  return schemas.length > 1 ? { allOf: schemas } : (schemas[0] ?? {})
}
