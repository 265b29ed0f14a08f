import { unsupported } from "../budget.ts"
import type { Json, JsonObject } from "../parse.ts"

/** A value in the document. */
export interface Located {
  node: Json
  path: string
}

/** A schema with an address of its own, against which the references inside it are resolved. */
export interface Resource extends Located {
  address: string
  anchors: Map<string, Located>
  /** A `$recursiveAnchor` is kept under the empty name. */
  dynamicAnchors: Map<string, Located>
}

const DEFAULT_ADDRESS = "https://schema.invalid/root"
const HOLDS_DATA = new Set(["const", "default", "enum", "examples"])
const HOLDS_NAMES = new Set([
  "$defs",
  "definitions",
  "dependencies",
  "dependentSchemas",
  "patternProperties",
  "properties",
])
const HOLDS_SCHEMAS =
  /^(additional(Items|Properties)|unevaluated(Items|Properties)|(all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames)$/

/** Finds what references point at. Nothing is ever fetched. */
export class SchemaDocument {
  private readonly resources = new Map<string, Resource>()
  private readonly homes = new Map<Json, Resource>()
  private readonly root: Resource
  /** Only up to draft 4 does `id` change the base address. Later it is merely a name that a reference may use. */
  private readonly idSetsBase: boolean
  /** Up to draft 7, an id beside a `$ref` has no say in where that leads. */
  private readonly refKeepsBase: boolean
  /** Values of unknown keywords. People keep schemas there too, but their names must not displace real ones. */
  private readonly strays: Array<Located & { home: Resource }> = []

  constructor(node: Json) {
    const declared = node instanceof Map ? node.get("$schema") : undefined
    const dialect = typeof declared === "string" ? declared : ""
    this.idSetsBase = /draft-0[0-4]|json-schema\.org\/schema/.test(dialect)
    this.refKeepsBase = this.idSetsBase || /draft-0[5-7]/.test(dialect)
    this.root = this.addResource({ node, path: "#" }, DEFAULT_ADDRESS)
    this.index(node, "#", this.root)
    for (const stray of this.strays) this.index(stray.node, stray.path, stray.home)
  }

  /** The resource that holds a schema. */
  homeOf(node: Json): Resource {
    return this.homes.get(node) ?? this.root
  }

  resolve(keyword: string, reference: string, from: Located): Located {
    const [address, fragment] = splitFragment(reference)
    const home = this.homeOf(from.node)
    // Generators often give every subschema an id, and still mean the document by "#".
    const resources = address ? [this.resources.get(absolute(address, home.address))] : [home, this.root]
    for (const resource of resources) {
      const target = resource && (find(resource, decode(fragment)) ?? find(resource, fragment))
      if (target) return target
    }
    const reason = resources[0] ? "is not in the schema" : "is outside the schema, and nothing is fetched"
    throw unsupported(keyword, from.path, `${JSON.stringify(reference)} ${reason}`)
  }

  private index(node: Json, path: string, home: Resource): void {
    if (Array.isArray(node)) node.forEach((item, index) => this.index(item, `${path}/${index}`, home))
    if (!(node instanceof Map)) return
    home = this.register(node, path, home)
    this.homes.set(node, home)
    for (const [keyword, value] of node) {
      if (typeof value !== "object" || HOLDS_DATA.has(keyword)) continue
      if (HOLDS_NAMES.has(keyword) && value instanceof Map) {
        for (const [name, child] of value) this.index(child, childPath(`${path}/${keyword}`, name), home)
      } else if (HOLDS_SCHEMAS.test(keyword)) this.index(value, `${path}/${keyword}`, home)
      else this.strays.push({ node: value, path: childPath(path, keyword), home })
    }
  }

  /** Notes a schema's names, and returns the resource that it belongs to. */
  private register(node: JsonObject, path: string, home: Resource): Resource {
    const located = { node, path }
    const id = node.get("$id") ?? node.get("id")
    if (typeof id === "string") {
      const [address, fragment] = splitFragment(id)
      const resource = address ? this.addResource(located, absolute(address, home.address)) : home
      if (fragment) claim((this.resources.get(resource.address) ?? resource).anchors, fragment, located)
      const isPart = fragment !== "" && resource.address === home.address
      const setsBase = (node.has("$id") || this.idSetsBase) && !(this.refKeepsBase && node.has("$ref"))
      if (!isPart && (setsBase || path === "#")) home = resource
    }
    const [anchor, dynamicAnchor] = [node.get("$anchor"), node.get("$dynamicAnchor")]
    for (const name of [anchor, dynamicAnchor]) if (typeof name === "string") claim(home.anchors, name, located)
    if (typeof dynamicAnchor === "string") claim(home.dynamicAnchors, dynamicAnchor, located)
    if (node.get("$recursiveAnchor") === true) claim(home.dynamicAnchors, "", located)
    return home
  }

  private addResource(located: Located, address: string): Resource {
    const resource = { ...located, address, anchors: new Map(), dynamicAnchors: new Map() }
    claim(this.resources, address, resource)
    return resource
  }
}

/** A name belongs to the first that asks for it. */
function claim<Value>(names: Map<string, Value>, name: string, value: Value): void {
  if (!names.has(name)) names.set(name, value)
}

/** Extends a JSON Pointer. */
export function childPath(path: string, key: string): string {
  return `${path}/${/[~/]/.test(key) ? key.replaceAll("~", "~0").replaceAll("/", "~1") : key}`
}

export function splitFragment(reference: string): [address: string, fragment: string] {
  const hash = reference.indexOf("#")
  return hash < 0 ? [reference, ""] : [reference.slice(0, hash), reference.slice(hash + 1)]
}

function find(resource: Resource, fragment: string): Located | undefined {
  if (fragment !== "" && !fragment.startsWith("/")) return resource.anchors.get(fragment)
  let node: Json | undefined = resource.node
  for (const step of fragment.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~")
    node = node instanceof Map ? node.get(key) : Array.isArray(node) && /^\d+$/.test(key) ? node[+key] : undefined
  }
  if (node !== undefined) return { node, path: resource.path + fragment }
  return fragment === "/" ? resource : resource.anchors.get(fragment)
}

function absolute(address: string, base: string): string {
  try {
    return new URL(address, base).href
  } catch {
    return address
  }
}

function decode(fragment: string): string {
  try {
    return decodeURIComponent(fragment)
  } catch {
    return fragment
  }
}
