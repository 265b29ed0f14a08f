import { EspalierError } from "../errors.ts"
import { isRecord } from "../program/copy-plain.ts"
import { State } from "../program/index.ts"
import type { TemplateOutput } from "./output.ts"
import { HELPERS } from "./values.ts"

export type Frame = Map<string, unknown>

/** Names in a running template: a loop's or a partial's own, then those set or given, the state's, and the helpers. */
export class Variables {
  readonly #output: TemplateOutput
  readonly #own: Frame
  readonly #frames: Frame[] = []

  constructor(given: Record<string, unknown>, output: TemplateOutput) {
    this.#own = new Map(Object.entries(given))
    this.#output = output
  }

  has(name: string): boolean {
    return (
      this.#frameOf(name) !== undefined ||
      this.#own.has(name) ||
      this.#output.lm.has(name) ||
      HELPERS.has(name) ||
      name === "@prefix"
    )
  }

  get(name: string): unknown {
    const frame = this.#frameOf(name) ?? this.#own
    if (name === "@prefix") return this.#output.text
    return frame.has(name) ? frame.get(name) : this.#output.lm.get<unknown>(name, HELPERS.get(name))
  }

  getPath(path: string): unknown {
    const [name, ...keys] = splitPath(path)
    return keys.reduce(memberOf, this.get(name))
  }

  /** Sets `name`, `this.field` or `list[0]`. What the caller gave is copied, never changed. */
  setPath(path: string, value: unknown): void {
    const [name, ...keys] = splitPath(path)
    const whole = withMember(this.get(name), keys, value)
    const frame = this.#frameOf(name)
    ;(frame ?? this.#own).set(name, whole)
    if (!frame) this.#output.lm = this.#output.lm.set(name, whole)
  }

  /** Sets `path`, or with `listAppend` adds to the list there. */
  store(path: string, value: unknown, listAppend: boolean): void {
    this.setPath(path, listAppend ? [...[this.getPath(path) ?? []].flat(), value] : value)
  }

  /** Whether a capture of this name can simply stay in the state, where it keeps its `info`. */
  isPlain(path: string): boolean {
    return splitPath(path).length === 1 && !this.#frameOf(path)
  }

  /** From now on the name means the state's variable. */
  adopt(name: string): void {
    this.#own.delete(name)
  }

  remove(name: string): void {
    this.#own.delete(name)
    if (this.#output.lm.has(name)) this.#output.lm = this.#output.lm.remove(name)
  }

  async within(frame: Frame, body: () => Promise<void>): Promise<void> {
    this.#frames.push(frame)
    await body()
    this.#frames.pop()
  }

  #frameOf(name: string): Frame | undefined {
    return this.#frames.findLast((frame) => frame.has(name))
  }
}

/** A field or item; a negative index counts from the end. A state's variables are its fields. */
export function memberOf(owner: unknown, key: unknown): unknown {
  if (owner instanceof Map) return owner.get(key)
  const name = String(key)
  if (owner instanceof State && owner.has(name)) return owner.get(name)
  if ((Array.isArray(owner) || typeof owner === "string") && /^-\d+$/.test(name)) return owner.at(Number(name))
  const isInherited = name in Object.prototype && !Object.hasOwn(Object(owner), name)
  return owner == null || isInherited ? undefined : (owner as Record<string, unknown>)[name]
}

function withMember(owner: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value
  const inner = withMember(memberOf(owner, key), rest, value)
  if (Array.isArray(owner) && /^-?\d+$/.test(key)) return owner.toSpliced(Number(key), 1, inner)
  if (owner === undefined || isRecord(owner)) return { ...owner, [key]: inner }
  throw new EspalierError("invalid-argument", `"${key}" cannot be set on a value that is no map.`)
}

function splitPath(path: string): string[] {
  const keys = path.match(/[^.[\]]+/g)
  if (keys) return keys
  throw new EspalierError("invalid-argument", `"${path}" is not the name of a variable.`)
}
