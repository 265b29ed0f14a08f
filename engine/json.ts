// Reads JSON from servers, models and storage, with nothing about its shape taken on trust.

/** Undefined unless `text` is JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** What lies at `path` in parsed JSON, if anything does. */
export function pick(value: unknown, ...path: string[]): unknown {
  return path.reduce((at, key) => (typeof at === "object" && at !== null ? Reflect.get(at, key) : undefined), value)
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const list = pick(value, ...path)
  return Array.isArray(list) ? list : []
}
