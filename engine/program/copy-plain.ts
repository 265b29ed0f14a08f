/** Copies arrays and plain objects, at any depth. Everything else, such as a function or a Date, is shared. */
export function copyPlain<Value>(value: Value): Value {
  // A Map visits the entries that are added while it is iterated, which makes this a queue that also ends cycles.
  const copies = new Map<object, object>()
  const copyOf = (item: unknown): unknown => {
    if (!Array.isArray(item) && !isRecord(item)) return item
    if (!copies.has(item)) copies.set(item, Array.isArray(item) ? [...item] : { ...item })
    return copies.get(item)
  }
  const result = copyOf(value)
  for (const copy of copies.values()) {
    // Every key is the copy's own already, so assigning to `__proto__` does not reach the prototype's setter.
    for (const [key, item] of Object.entries(copy)) Reflect.set(copy, key, copyOf(item))
  }
  return result as Value
}

/** An object as a literal makes it: of no class. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}
