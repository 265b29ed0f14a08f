// What `unevaluatedProperties` and `unevaluatedItems` apply to depends on which subschemas matched. Each becomes a
// choice among cases: "these subschemas match, and whatever they leave alone matches the keyword's schema". A case that
// overlooks a matching subschema only asks for more, so the choice is exact without any negation.

import { nested, spend } from "../budget.ts"
import { conditionalOf, dependenciesOf, REFERENCES, requiring } from "./applicators.ts"
import type { Keywords } from "./keywords.ts"
import type { Term } from "../../regex/index.ts"
import { outside, patternLanguage } from "./language.ts"
import { ANYTHING, combine, constraint, type Schema, WHOLE } from "./schema.ts"

/** The source of each schema that was read from the document. */
export const keywordsOf = new WeakMap<Schema, Keywords>()

const EVERYTHING = Symbol("everything")

/** What one schema object evaluates by its own keywords. */
type Evaluated<Part> = Part | typeof EVERYTHING

interface SchemaBranch<Part> {
  conditions: Schema[]
  evaluated: Evaluated<Part>[]
}

export function unevaluatedProperties(keywords: Keywords): Schema {
  const { path } = keywords
  const own = (source: Keywords): Evaluated<string | Term>[] => {
    if (source.node.has("additionalProperties")) return [EVERYTHING]
    const patterns = [...(source.members("patternProperties")?.keys() ?? [])]
    return [
      ...(source.members("properties")?.keys() ?? []),
      ...patterns.map((pattern) => patternLanguage(pattern, "patternProperties", source.path)),
    ]
  }
  return choice(keywords, "unevaluatedProperties", own, (parts, schema) => {
    const keys = parts.filter((part) => typeof part === "string")
    const patterns = parts.filter((part) => typeof part !== "string")
    const properties = new Map(keys.map((key) => [key, { schema: ANYTHING, required: false, wanted: false }]))
    const others = patterns.length > 0 ? outside(patterns) : undefined
    return constraint(path, { ...WHOLE.object, path, properties, every: [{ keys: others, schema }], open: true })
  })
}

export function unevaluatedItems(keywords: Keywords): Schema {
  const { path } = keywords
  const own = (source: Keywords): Evaluated<number | Schema>[] => {
    const isTuple = Array.isArray(source.node.get("items"))
    if (source.node.has(isTuple ? "additionalItems" : "items")) return [EVERYTHING]
    const parts = [source.list(isTuple ? "items" : "prefixItems")?.length, source.schema("contains")]
    return parts.filter((part) => part !== undefined)
  }
  return choice(keywords, "unevaluatedItems", own, (parts, schema) => {
    const length = Math.max(0, ...parts.filter((part) => typeof part === "number"))
    const rest = combine("any", path, [schema, ...parts.filter((part) => typeof part !== "number")])
    return constraint(path, { ...WHOLE.array, path, prefix: Array<Schema>(length).fill(ANYTHING), rest })
  })
}

function choice<Part>(
  root: Keywords,
  keyword: string,
  own: (keywords: Keywords) => Evaluated<Part>[],
  constrainRest: (evaluated: Part[], schema: Schema) => Schema,
): Schema {
  const { path } = root
  const nothing: SchemaBranch<Part> = { conditions: [], evaluated: [] }
  const entered = new Set([root])
  const cases = casesIn(root).map(({ conditions, evaluated }) => {
    const rest = evaluated.includes(EVERYTHING) ? ANYTHING : constrainRest(evaluated as Part[], root.schema(keyword)!)
    return combine("all", path, [...conditions, rest])
  })
  return combine("any", path, cases)

  function casesOf(schema: Schema): SchemaBranch<Part>[] {
    const keywords = keywordsOf.get(schema)
    if (!keywords || entered.has(keywords)) return [nothing]
    if (keywords.node.has(keyword)) return [{ conditions: [], evaluated: [EVERYTHING] }]
    entered.add(keywords)
    const found = nested(keywords.path, () => casesIn(keywords))
    entered.delete(keywords)
    return found
  }

  function casesIn(keywords: Keywords): SchemaBranch<Part>[] {
    const { node } = keywords
    const references = REFERENCES.filter((name) => node.has(name)).map((name) =>
      keywords.follow(name, keywords.text(name)!),
    )
    return product([
      [{ conditions: [], evaluated: own(keywords) }],
      ...[...references, ...(keywords.schemas("allOf") ?? [])].map(casesOf),
      ...(keywords.schemas("anyOf") ?? []).map((branch) => perhaps([[branch]])),
      perhaps((keywords.schemas("oneOf") ?? []).map((branch) => [branch])),
      perhaps(node.has("if") ? conditionalOf(keywords) : []),
      ...dependenciesOf(keywords).map(({ key, schema }) => perhaps([[requiring(path, [key]), schema]])),
    ])
  }

  /** None of the ways holds, or all the schemas of one do. */
  function perhaps(ways: Schema[][]): SchemaBranch<Part>[] {
    const found = ways.flatMap((conditions) => product([[{ conditions, evaluated: [] }], ...conditions.map(casesOf)]))
    return [nothing, ...found.filter(({ evaluated }) => evaluated.length > 0)]
  }

  function product(choices: SchemaBranch<Part>[][]): SchemaBranch<Part>[] {
    const join = (a: SchemaBranch<Part>, b: SchemaBranch<Part>): SchemaBranch<Part> => {
      spend(20 + a.evaluated.length + b.evaluated.length, path)
      return { conditions: [...a.conditions, ...b.conditions], evaluated: [...a.evaluated, ...b.evaluated] }
    }
    return choices.reduce((left, right) => left.flatMap((a) => right.map((b) => join(a, b))))
  }
}
