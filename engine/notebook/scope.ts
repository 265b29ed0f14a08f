// A name means its nearest definition above, with the value that the cells above left in it.
import { EspalierError } from "../errors.ts"

/** A variable that lives in the function of the cell that declared it. */
export interface Binding {
  get: () => unknown
  set: (value: unknown) => void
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
  for (const { bindings, values } of above) {
    for (const [name, binding] of bindings) visible.set(name, binding)
    for (const [name, value] of values) {
      const binding = visible.get(name)
      if (binding && hasValue(binding)) binding.set(value)
      else visible.set(name, box(value))
    }
  }

  const names: Record<string, unknown> = Object.create(null)
  for (const [name, binding] of visible) {
    const set = (value: unknown): void => {
      if (!hasValue(binding)) visible.set(name, box(value))
      visible.get(name)?.set(value)
    }
    Object.defineProperty(names, name, { get: () => visible.get(name)?.get(), set })
  }

  const before = valuesOf(visible)
  return {
    names,
    values: () => valuesOf(visible),
    close(declared) {
      const assigned = [...valuesOf(visible)].filter(
        ([name, value]) => !declared.has(name) && !(before.has(name) && Object.is(before.get(name), value)),
      )
      const bindings = new Map(
        [...declared].map(([name, binding]) => [name, hasValue(binding) ? binding : missing(name, "did not finish")]),
      )
      return { bindings, values: new Map([...assigned, ...valuesOf(bindings)]) }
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
  return { get: refuse, set: refuse }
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
