// Values as text and as plain JSON, for showing. Both are bounded, whatever the value.
import { Grammar } from "../grammar/index.ts"
import { isRecord } from "../program/copy-plain.ts"
import { PendingState, State } from "../program/index.ts"

/** How much of a value is written: in all, of each array or object, and how far down. */
export interface Extent {
  length: number
  items: number
  depth: number
}

export const FOR_DISPLAY: Extent = { length: 100_000, items: 200, depth: 8 }
/** The length keeps within what a string can hold. */
export const IN_FULL: Extent = { length: 200_000_000, items: Infinity, depth: 100 }

const LINE_WIDTH = 80

/** As a console prints them. A string is itself, but is quoted within another value. Each cut says what it left out. */
export function describe(values: unknown[], extent = FOR_DISPLAY): string {
  let left = extent.length

  function cut(text: string, write = (kept: string): string => kept): string {
    const kept = text.slice(0, Math.max(0, left))
    const over = text.length - kept.length
    left -= kept.length
    return over > 0 ? `${write(kept)}… (${over.toLocaleString("en")} more characters)` : write(kept)
  }

  function visit(item: unknown, ancestors: object[]): string {
    if (typeof item === "string") return cut(item, ancestors.length > 0 ? JSON.stringify : undefined)
    const text = describeLeaf(item)
    if (text !== undefined) return cut(text)
    const object = item as object
    if (ancestors.includes(object)) return "[circular]"
    if (ancestors.length >= extent.depth) return "…"

    const { open, close, entries, size } = containerOf(object)
    const parts: string[] = []
    for (const [label, child] of entries) {
      if (parts.length === extent.items || (left -= 2) <= 0) break
      parts.push(cut(label) + visit(child, [...ancestors, object]))
    }
    if (size > parts.length) parts.push(`… ${size - parts.length} more`)
    const padding = open.endsWith("{") && parts.length > 0 ? " " : ""
    const line = `${open}${padding}${parts.join(", ")}${padding}${close}`
    if (line.length <= LINE_WIDTH - 2 * ancestors.length && !line.includes("\n")) return line
    return `${open}\n  ${parts.join(",\n").replaceAll("\n", "\n  ")}\n${close}`
  }

  try {
    return values.map((value) => visit(value, [])).join(" ")
  } catch {
    return "[a value that throws when it is read]"
  }
}

/** A copy of the value if it is small and JSON can hold it exactly, but for `undefined` fields; else undefined. */
export function asPlainJson(value: unknown): unknown {
  let left = FOR_DISPLAY.length
  function isPlain(item: unknown, depth: number): boolean {
    left -= typeof item === "string" ? item.length + 1 : 1
    if (left < 0 || depth > 4 * FOR_DISPLAY.depth) return false
    if (item === null || typeof item === "string" || typeof item === "boolean") return true
    if (Array.isArray(item)) return item.length <= left && Array.from(item).every((child) => isPlain(child, depth + 1))
    if (!isRecord(item)) return Number.isFinite(item)
    return Object.values(item).every((child) => child === undefined || isPlain(child, depth + 1))
  }
  return isPlain(value, 0) ? JSON.parse(JSON.stringify(value)) : undefined
}

function describeLeaf(value: unknown): string | undefined {
  if (typeof value === "string") return JSON.stringify(value)
  if (typeof value === "bigint") return `${value}n`
  if (typeof value === "function") return `[function ${value.name}]`.replace(" ]", "]")
  if (typeof value !== "object" || value === null || value instanceof RegExp) return String(value)
  if (value instanceof State) return `[state of ${value.tokenCount} tokens]`
  if (value instanceof PendingState) return "[pending state: await it]"
  if (value instanceof Promise) return "[promise: await it]"
  if (value instanceof Grammar) return `[${value.node.kind} grammar]`
  if (value instanceof Error) return `${value.name}: ${value.message}`
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date"
  return "_zod" in value ? "[Zod schema]" : undefined
}

type Labelled = Iterable<[label: string, item: unknown]>

function containerOf(value: object): { open: string; close: string; entries: Labelled; size: number } {
  const name = isRecord(value) || Array.isArray(value) ? "" : `${value.constructor?.name ?? "Object"} `
  if (value instanceof Map) {
    const entries = labelled(value, ([key, item]) => [`${describeLeaf(key) ?? "{…}"} => `, item])
    return { open: `${name}{`, close: "}", entries, size: value.size }
  }
  if (value instanceof Set || Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))) {
    const entries = labelled(value as Iterable<unknown>, (item) => ["", item])
    return { open: `${name}[`, close: "]", entries, size: value instanceof Set ? value.size : (value as []).length }
  }
  const fields = Object.entries(value)
  const entries = labelled(fields, ([key, item]) => [
    `${/^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)}: `,
    item,
  ])
  return { open: `${name}{`, close: "}", entries, size: fields.length }
}

function* labelled<Item>(items: Iterable<Item>, label: (item: Item) => [string, unknown]): Labelled {
  for (const item of items) yield label(item)
}
