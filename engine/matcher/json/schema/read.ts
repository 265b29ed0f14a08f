// From a document to formulas. A schema object is read when its formula is first asked for.

import { EspalierError } from "../../../errors.ts"
import { spend, unsupported } from "../budget.ts"
import type { Json, JsonObject } from "../parse.ts"
import { conditionalOf, dependenciesOf, having, lacking, REFERENCES, requiring } from "./applicators.ts"
import { type Located, type Resource, SchemaDocument, splitFragment } from "./document.ts"
import { Keywords } from "./keywords.ts"
import { constantShapes, typeShapes } from "./read-shapes.ts"
import {
  ANYTHING,
  combine,
  constraint,
  type Formula,
  not,
  NOTHING,
  Schema,
  type ValueShape,
  union,
  WHOLE,
} from "./schema.ts"
import { keywordsOf, unevaluatedItems, unevaluatedProperties } from "./unevaluated.ts"

/** The dynamic anchors in force. A schema object is read once for each scope in which it is met. */
interface DynamicScope {
  anchors: Map<string, Located>
  schemas: Map<Json, Schema>
  inner: Map<Resource, DynamicScope>
}

const DRAFT_3_ONLY = ["disallow", "divisibleBy", "extends"]
const ANNOTATIONS = new Set(["$comment", "default", "description", "examples", "title"])

export function readSchema(root: Json, { dynamic }: { dynamic: boolean }): Schema {
  let indexed: SchemaDocument | undefined
  const document = (): SchemaDocument => (indexed ??= new SchemaDocument(root))
  const dialect = root instanceof Map ? root.get("$schema") : undefined
  const isBeforeDraft4 = typeof dialect === "string" && /draft-0[0-3]/.test(dialect)
  return read({ node: root, path: "#" }, { anchors: new Map(), schemas: new Map(), inner: new Map() })

  function read(located: Located, outer: DynamicScope): Schema {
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

  function resolve(keyword: string, reference: string, from: Located, scope: DynamicScope): Located {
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
function enter(scope: DynamicScope, resource: Resource): DynamicScope {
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
  const parts: Schema[] = []
  for (const keyword of node.keys()) {
    // Keys are ordered as the document declares them, so these take their turn after the subschemas above them.
    if (keyword === "properties" && parts.length > 0) parts.push(...deferDeclaration(shapes, path))
    const part = partOf(keyword, keywords)
    if (part) parts.push(part)
  }
  for (const { key, schema } of dependenciesOf(keywords)) {
    parts.push(combine("any", path, [lacking(path, key), combine("all", path, [requiring(path, [key]), schema])]))
  }
  const tag = tagOf(node)
  if (tag !== undefined) parts.push(having(path, tag))
  if (node.has("unevaluatedProperties")) parts.push(unevaluatedProperties(keywords))
  if (node.has("unevaluatedItems")) parts.push(unevaluatedItems(keywords))
  // The shapes come first, since they often settle what the other parts would split into cases.
  return parts.length === 0 ? { kind: "shapes", shapes } : { kind: "all", parts: [union(path, shapes), ...parts] }
}

/** The key by which Pydantic and OpenAPI choose a branch. They need it even where the branch gives it a default. */
function tagOf(node: JsonObject): string | undefined {
  const discriminator = node.get("discriminator")
  const tag =
    discriminator instanceof Map && (node.has("oneOf") || node.has("anyOf")) && discriminator.get("propertyName")
  return typeof tag === "string" ? tag : undefined
}

function partOf(keyword: string, keywords: Keywords): Schema | undefined {
  const { node, path } = keywords
  switch (keyword) {
    case "allOf":
      return combine("all", path, keywords.schemas(keyword)!)
    case "anyOf":
      return combine("any", path, keywords.schemas(keyword)!)
    case "oneOf":
      return combine("one", path, keywords.schemas(keyword)!)
    case "not":
      return not(keywords.schema(keyword)!)
    case "if": {
      const ways = node.has("then") || node.has("else") ? conditionalOf(keywords) : [[ANYTHING]]
      return combine(
        "any",
        path,
        ways.map((parts) => combine("all", path, parts)),
      )
    }
    case "enum":
      return union(path, constantShapes(keywords.list(keyword)!, path))
    case "const":
      return union(path, constantShapes([node.get(keyword)!], path))
    default:
      return REFERENCES.includes(keyword) ? keywords.follow(keyword, keywords.text(keyword)!) : undefined
  }
}

/** Moves the order of keys out of the object among `shapes`, into a part of its own. */
function deferDeclaration(shapes: ValueShape[], path: string): Schema[] {
  const object = shapes.find((shape) => shape.type === "object")
  if (!object?.declared) return []
  const { declared } = object
  object.declared = []
  return [constraint(path, { ...WHOLE.object, path, declared })]
}
