// Small preferences, as JSON in localStorage. Every tab shares them.

export interface Setting<Value> {
  read(): Value
  /** Where storage is blocked or full it does nothing, and a choice lasts as long as the page. */
  write(value: unknown): void
  /** Hears of what other tabs write. */
  follow(listener: (value: Value) => void): void
}

/** `parse` makes sense of whatever is stored. It is given undefined if nothing is, or nothing that can be read. */
export function setting<Value>(name: string, parse: (stored: unknown) => Value): Setting<Value> {
  const key = `espalier.${name}`
  function read(): Value {
    try {
      return parse(JSON.parse(localStorage.getItem(key) ?? ""))
    } catch {
      return parse(undefined)
    }
  }
  return {
    read,
    write(value) {
      try {
        localStorage.setItem(key, JSON.stringify(value))
      } catch {
        // Blocked or full.
      }
    },
    follow: (listener) => globalThis.addEventListener?.("storage", (event) => event.key === key && listener(read())),
  }
}
