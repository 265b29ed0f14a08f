import { malformed } from "../budget.ts"
import { Decimal } from "../decimal.ts"
import type { Json, JsonObject } from "../parse.ts"
import { childPath, type Located } from "./document.ts"
import type { Schema } from "./schema.ts"

/** The keywords of one schema object. Each is checked as it is asked for, and is undefined where absent. */
export class Keywords {
  constructor(
    readonly node: JsonObject,
    readonly path: string,
    readonly read: (located: Located) => Schema,
    /** Where a reference keyword of this object leads. */
    readonly follow: (keyword: string, reference: string) => Schema,
  ) {}

  text(keyword: string): string | undefined {
    return this.checked(keyword, "a string", (value) => typeof value === "string")
  }

  flag(keyword: string): boolean | undefined {
    return this.checked(keyword, "true or false", (value) => typeof value === "boolean")
  }

  number(keyword: string): Decimal | undefined {
    return this.checked(keyword, "a number", (value) => value instanceof Decimal)
  }

  list(keyword: string): Json[] | undefined {
    return this.checked(keyword, "a list", (value) => Array.isArray(value))
  }

  members(keyword: string): JsonObject | undefined {
    return this.checked(keyword, "an object", (value) => value instanceof Map)
  }

  count(keyword: string): number | undefined {
    const value = this.number(keyword)
    if (value && (value.places > 0 || value.coefficient < 0n)) throw malformed(keyword, this.path, "a count")
    return value && Math.min(Number(value.scaled(0)), Number.MAX_SAFE_INTEGER)
  }

  names(keyword: string, value = this.node.get(keyword)): string[] | undefined {
    if (value === undefined || (Array.isArray(value) && value.every((name) => typeof name === "string"))) return value
    throw malformed(keyword, this.path, "a list of strings")
  }

  schema(keyword: string): Schema | undefined {
    const node = this.node.get(keyword)
    return node === undefined ? undefined : this.read({ node, path: `${this.path}/${keyword}` })
  }

  schemas(keyword: string): Schema[] | undefined {
    return this.list(keyword)?.map((node, index) => this.read({ node, path: `${this.path}/${keyword}/${index}` }))
  }

  /** The schema under `name` in a keyword such as `properties`. */
  named(keyword: string, name: string, node: Json): Schema {
    return this.read({ node, path: childPath(`${this.path}/${keyword}`, name) })
  }

  private checked<Value extends Json>(
    keyword: string,
    expected: string,
    suits: (value: Json) => value is Value,
  ): Value | undefined {
    const value = this.node.get(keyword)
    if (value === undefined || suits(value)) return value
    throw malformed(keyword, this.path, expected)
  }
}
