import { copyPlain, isRecord } from "./copy-plain.ts"

/** Like `JSON.stringify`, but a Map is an object, a Set an array and a BigInt its digits, so that none is lost. */
export function toJsonText(value: unknown): string | undefined {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (item instanceof Map) return Object.fromEntries(item)
    if (item instanceof Set) return [...item]
    return typeof item === "bigint" ? String(item) : item
  })
}

/** A copy that `JSON.stringify` can write: each BigInt in its arrays and plain objects is its digits. */
export function withoutBigInts<Value>(value: Value): Value {
  const root = { value: copyPlain(value) }
  const holders = new Set<object>([root])
  for (const holder of holders) {
    for (const [key, item] of Object.entries(holder)) {
      if (typeof item === "bigint") Reflect.set(holder, key, String(item))
      else if (Array.isArray(item) || isRecord(item)) holders.add(item)
    }
  }
  return root.value
}
