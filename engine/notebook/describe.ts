// Values as text and as plain JSON, for showing. Both are bounded, whatever the value.
import { Grammar } from "../grammar/index.ts"
import { isRecord } from "../program/copy-plain.ts"
import { PendingState, State } from "../program/index.ts"

export const MAX_SHOWN_LENGTH = 100_000
const MAX_DEPTH = 8
const MAX_ITEMS = 200
const LINE_WIDTH = 80

/** As a console prints it. A string is itself, but is quoted within another value. */
export function describe(value: unknown): string {
  let left = MAX_SHOWN_LENGTH

  function visit(item: unknown, ancestors: object[]): string {
    const text = describeLeaf(item)
    left -= (text?.length ?? 0) + 2
    if (text !== undefined) return text
    const object = item as object
    if (ancestors.includes(object)) return "[circular]"
    if (ancestors.length >= MAX_DEPTH) return "…"

    const { open, close, entries, size } = containerOf(object)
    const parts: string[] = []
    for (const [label, child] of entries) {
      if (parts.length === MAX_ITEMS || left < 0) break
      parts.push(label + visit(child, [...ancestors, object]))
    }
    if (size > parts.length) parts.push(`… ${size - parts.length} more`)
    const padding = open.endsWith("{") && parts.length > 0 ? " " : ""
    const line = `${open}${padding}${parts.join(", ")}${padding}${close}`
    if (line.length <= LINE_WIDTH - 2 * ancestors.length && !line.includes("\n")) return line
    return `${open}\n  ${parts.join(",\n").replaceAll("\n", "\n  ")}\n${close}`
  }

  try {
    return shorten(typeof value === "string" ? value : visit(value, []))
  } catch {
    return "[a value that throws when it is read]"
  }
}

export function shorten(text: string): string {
  const over = text.length - MAX_SHOWN_LENGTH
  return over > 0 ? `${text.slice(0, MAX_SHOWN_LENGTH)}… (${over.toLocaleString("en")} more characters)` : text
}

/** A copy of the value if it is small and JSON can hold it exactly, but for `undefined` fields; else undefined. */
export function asPlainJson(value: unknown): unknown {
  let left = MAX_SHOWN_LENGTH
  function isPlain(item: unknown, depth: number): boolean {
    left -= typeof item === "string" ? item.length + 1 : 1
    if (left < 0 || depth > 4 * MAX_DEPTH) return false
    if (item === null || typeof item === "string" || typeof item === "boolean") return true
    if (Array.isArray(item)) return item.length <= left && Array.from(item).every((child) => isPlain(child, depth + 1))
    if (!isRecord(item)) return Number.isFinite(item)
    return Object.values(item).every((child) => child === undefined || isPlain(child, depth + 1))
  }
  return isPlain(value, 0) ? JSON.parse(JSON.stringify(value)) : undefined
}

function describeLeaf(value: unknown): string | undefined {
  if (typeof value === "string") return JSON.stringify(shorten(value))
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

function containerOf(value: object): { open: string; close: string; entries: [string, unknown][]; size: number } {
  const name = isRecord(value) || Array.isArray(value) ? "" : `${value.constructor?.name ?? "Object"} `
  if (value instanceof Map) {
    const entries = firstOf(value).map(([key, item]): [string, unknown] => [`${describeLeaf(key) ?? "{…}"} => `, item])
    return { open: `${name}{`, close: "}", entries, size: value.size }
  }
  if (value instanceof Set || Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))) {
    const entries = firstOf(value as Iterable<unknown>).map((item): [string, unknown] => ["", item])
    return { open: `${name}[`, close: "]", entries, size: value instanceof Set ? value.size : (value as []).length }
  }
  const entries = Object.entries(value).map(([key, item]): [string, unknown] => [
    `${/^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)}: `,
    item,
  ])
  return { open: `${name}{`, close: "}", entries, size: entries.length }
}

function firstOf<Item>(items: Iterable<Item>): Item[] {
  const first: Item[] = []
  for (const item of items) if (first.push(item) === MAX_ITEMS) break
  return first
}
