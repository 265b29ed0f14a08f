// A name means its nearest definition above, with the value that the cells above left in it.
import { EspalierError } from "../errors.ts"

/** A variable that lives in the function of the cell that declared it. */
export interface Binding {
  get: () => unknown
  set: (value: unknown) => void
  /** It has no value, and says why when it is used. */
  isMissing?: true
}

/** What one run of a cell hands down to the cells below it. */
export interface Definitions {
  /** The names that it declared. */
  bindings: Map<string, Binding>
  /** The values that it left in those, and in the names from above that it assigned. */
  values: Map<string, unknown>
}

export interface Scope {
  /** An accessor for each name, to stand in a `with` statement. */
  names: Record<string, unknown>
  /** The names that have a value, as they are now. */
  values(): Map<string, unknown>
  /** What a cell hands down if it ran in this scope, and declared `bindings`. */
  close(bindings: Map<string, Binding>): Definitions
}

/**
 * Winds every variable back to where the cells above left it, so that a rerun of `lm = await lm.add(…)` never appends
 * twice, even through a function from above. Objects are not copied: what a cell pushes onto an array stays there.
 */
export function openScope(above: Definitions[]): Scope {
  const visible = new Map<string, Binding>()
  /** The names that have a value, each with the last that was given to it here. */
  const current = new Map<string, unknown>()
  function assign(name: string, value: unknown): void {
    const binding = visible.get(name)
    if (!binding || binding.isMissing) visible.set(name, box(value))
    else binding.set(value)
    current.set(name, value)
  }
  for (const { bindings, values } of above) {
    for (const [name, binding] of bindings) {
      visible.set(name, binding)
      if (binding.isMissing) current.delete(name)
    }
    for (const [name, value] of values) assign(name, value)
  }

  const names = new Proxy<Record<string, unknown>>(Object.create(null), {
    has: (_, name) => visible.has(name as string),
    get: (_, name) => visible.get(name as string)?.get(),
    set(_, name: string, value) {
      assign(name, value)
      return true
    },
  })

  const before = new Map(current)
  return {
    names,
    values: () => valuesOf(visible),
    close(declared) {
      const bindings = new Map(
        [...declared].map(([name, binding]) => [
          name,
          binding.isMissing || hasValue(binding) ? binding : missing(name, "did not finish"),
        ]),
      )
      const values = valuesOf(bindings)
      // A function from above may have assigned a variable of its own cell, which only reading it shows.
      for (const name of current.keys()) {
        const value = visible.get(name)!.get()
        if (!declared.has(name) && !(before.has(name) && Object.is(before.get(name), value))) values.set(name, value)
      }
      return { bindings, values }
    },
  }
}

export function definitionsOf(values: Record<string, unknown>): Definitions {
  const entries = Object.entries(values)
  return { bindings: new Map(entries.map(([name, value]) => [name, box(value)])), values: new Map(entries) }
}

export function box(value: unknown): Binding {
  return { get: () => value, set: (next) => void (value = next) }
}

/** Hides any definition further up, and says why it has none of its own: the cell above "has not run", say. */
export function missing(name: string, why: string): Binding {
  const refuse = (): never => {
    throw new EspalierError("unknown-variable", `${name} is defined by a cell above that ${why}. Run that cell first.`)
  }
  return { get: refuse, set: refuse, isMissing: true }
}

function hasValue(binding: Binding): boolean {
  try {
    binding.get()
    return true
  } catch {
    return false
  }
}

function valuesOf(bindings: Map<string, Binding>): Map<string, unknown> {
  return new Map([...bindings].filter(([, binding]) => hasValue(binding)).map(([name, { get }]) => [name, get()]))
}
