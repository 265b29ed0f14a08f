// From a document to formulas. A schema object is read when its formula is first asked for.

import { EspalierError } from "../../../errors.ts"
import { spend, unsupported } from "../budget.ts"
import type { Json, JsonObject } from "../parse.ts"
import { conditionalOf, dependenciesOf, REFERENCES, requiring } from "./applicators.ts"
import { type Located, type Resource, SchemaDocument, splitFragment } from "./document.ts"
import { Keywords } from "./keywords.ts"
import { constantShapes, typeShapes } from "./read-shapes.ts"
import { ANYTHING, combine, constraint, type Formula, not, NOTHING, Schema, union, WHOLE } from "./schema.ts"
import { keywordsOf, unevaluatedItems, unevaluatedProperties } from "./unevaluated.ts"

/** The dynamic anchors in force. A schema object is read once for each scope in which it is met. */
interface Scope {
  anchors: Map<string, Located>
  schemas: Map<Json, Schema>
  inner: Map<Resource, Scope>
}

const DRAFT_3_ONLY = ["disallow", "divisibleBy", "extends"]
const ANNOTATIONS = new Set(["$comment", "default", "description", "examples", "title"])

export function readSchema(root: Json, { dynamic }: { dynamic: boolean }): Schema {
  let indexed: SchemaDocument | undefined
  const document = (): SchemaDocument => (indexed ??= new SchemaDocument(root))
  const dialect = root instanceof Map ? root.get("$schema") : undefined
  const isBeforeDraft4 = typeof dialect === "string" && /draft-0[0-3]/.test(dialect)
  return read({ node: root, path: "#" }, { anchors: new Map(), schemas: new Map(), inner: new Map() })

  function read(located: Located, outer: Scope): Schema {
    const { node, path } = located
    if (typeof node === "boolean") return node ? ANYTHING : NOTHING
    if (!(node instanceof Map))
      throw new EspalierError("invalid-argument", `The schema at ${path} must be an object, true or false.`)
    if (isBlank(node)) return ANYTHING
    const scope = dynamic ? enter(outer, document().homeOf(node)) : outer
    const known = scope.schemas.get(node)
    if (known) return known

    const outdated = isBeforeDraft4 && DRAFT_3_ONLY.find((keyword) => node.has(keyword))
    if (outdated) throw unsupported(outdated, path, "it belongs to draft 3")
    const keywords = new Keywords(
      node,
      path,
      (child) => read(child, scope),
      (keyword, reference) => read(resolve(keyword, reference, located, scope), scope),
    )
    const schema = new Schema(path, () => formulaOf(keywords))
    scope.schemas.set(node, schema)
    keywordsOf.set(schema, keywords)
    return schema
  }

  function resolve(keyword: string, reference: string, from: Located, scope: Scope): Located {
    const target = document().resolve(keyword, reference, from)
    const [, name] = splitFragment(reference)
    const isDynamic =
      keyword !== "$ref" && document().homeOf(target.node).dynamicAnchors.get(name)?.node === target.node
    return (isDynamic && scope.anchors.get(name)) || target
  }
}

function isBlank(node: JsonObject): boolean {
  for (const keyword of node.keys()) if (!ANNOTATIONS.has(keyword)) return false
  return true
}

/** The outermost resource that defines a dynamic anchor keeps it. */
function enter(scope: Scope, resource: Resource): Scope {
  if ([...resource.dynamicAnchors.keys()].every((name) => scope.anchors.has(name))) return scope
  let inner = scope.inner.get(resource)
  if (!inner) {
    spend(100 + scope.anchors.size, resource.path)
    inner = { anchors: new Map([...resource.dynamicAnchors, ...scope.anchors]), schemas: new Map(), inner: new Map() }
    scope.inner.set(resource, inner)
  }
  return inner
}

function formulaOf(keywords: Keywords): Formula {
  const { node, path } = keywords
  spend(10, path)
  const shapes = typeShapes(keywords)
  // Parts that only narrow come before parts that split into cases, so that there is less to split.
  const narrowing: Schema[] = []
  const splitting: Schema[] = []
  for (const [keyword, value] of node) {
    if (REFERENCES.includes(keyword)) narrowing.push(keywords.follow(keyword, keywords.text(keyword)!))
    else if (keyword === "allOf") narrowing.push(combine("all", path, keywords.schemas(keyword)!))
    else if (keyword === "enum") narrowing.unshift(union(path, constantShapes(keywords.list(keyword)!, path)))
    else if (keyword === "const") narrowing.unshift(union(path, constantShapes([value], path)))
    else if (keyword === "anyOf") splitting.push(combine("any", path, keywords.schemas(keyword)!))
    else if (keyword === "oneOf") splitting.push(combine("one", path, keywords.schemas(keyword)!))
    else if (keyword === "not") splitting.push(not(keywords.schema(keyword)!))
    else if (keyword === "if" && (node.has("then") || node.has("else")))
      splitting.push(
        combine(
          "any",
          path,
          conditionalOf(keywords).map((parts) => combine("all", path, parts)),
        ),
      )
  }
  for (const { key, schema } of dependenciesOf(keywords)) {
    const absent = constraint(path, {
      ...WHOLE.object,
      path,
      properties: new Map([[key, { schema: NOTHING, required: false, wanted: false }]]),
    })
    splitting.push(combine("any", path, [absent, combine("all", path, [requiring(path, [key]), schema])]))
  }
  if (node.has("unevaluatedProperties")) splitting.push(unevaluatedProperties(keywords))
  if (node.has("unevaluatedItems")) splitting.push(unevaluatedItems(keywords))

  if (narrowing.length + splitting.length === 0) return { kind: "shapes", shapes }
  const isWhole = shapes.length === 7 && shapes.every((shape) => shape === WHOLE[shape.type])
  return { kind: "all", parts: [...(isWhole ? [] : [union(path, shapes)]), ...narrowing, ...splitting] }
}
