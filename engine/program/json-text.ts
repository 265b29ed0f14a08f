/** Like `JSON.stringify`, but a Map is an object, a Set an array and a BigInt its digits, so that none is lost. */
export function toJsonText(value: unknown): string | undefined {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (item instanceof Map) return Object.fromEntries(item)
    if (item instanceof Set) return [...item]
    return typeof item === "bigint" ? String(item) : item
  })
}
