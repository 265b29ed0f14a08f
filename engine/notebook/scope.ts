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

/** The names of one cell, over those of the cells above. It remembers what it has looked up there. */
class Layer {
  readonly bindings: Map<string, Binding | undefined>
  readonly #parent: Layer | undefined

  constructor(bindings: Definitions["bindings"], parent?: Layer) {
    this.bindings = new Map(bindings)
    this.#parent = parent
  }

  find(name: string): Binding | undefined {
    if (!this.bindings.has(name)) {
      let layer = this.#parent
      while (layer && !layer.bindings.has(name)) layer = layer.#parent
      this.bindings.set(name, layer?.bindings.get(name))
    }
    return this.bindings.get(name)
  }
}

/** A binding, with the value that the cells above left in it. */
interface Variable {
  name: string
  binding: Binding
  value: unknown
}

/** What the cells above have defined. It grows a cell at a time, so a notebook that runs downwards builds it once. */
export class ScopeChain {
  #top = new Layer(new Map())
  /** The hidden ones too, since a function from above may still read them. */
  readonly #variables = new Map<Binding, Variable>()

  constructor(builtIn: Definitions) {
    this.push(builtIn)
  }

  push({ bindings, values }: Definitions): void {
    const top = (this.#top = new Layer(bindings, this.#top))
    for (const [name, value] of values) {
      const found = top.find(name)
      const binding = found && !found.isMissing ? found : box(value)
      top.bindings.set(name, binding)
      this.#variables.set(binding, { name, binding, value })
    }
  }

  /**
   * Winds every variable back to where the cells above left it, so that a rerun of `lm = await lm.add(…)` never appends
   * twice, even through a function from above. Objects are not copied: what a cell pushes onto an array stays there.
   */
  open(): Scope {
    const variables = [...this.#variables.values()]
    for (const { binding, value } of variables) binding.set(value)
    return scopeOver(this.#top, variables)
  }
}

function scopeOver(above: Layer, variables: Variable[]): Scope {
  /** The names that had no value until this cell assigned one. */
  const filled = new Map<string, Binding>()
  const find = (name: string): Binding | undefined => filled.get(name) ?? above.find(name)
  const visible = (some: Variable[]): [string, Binding][] =>
    some.filter(({ name, binding }) => find(name) === binding).map(({ name, binding }) => [name, binding])

  return {
    names: new Proxy<Record<string, unknown>>(Object.create(null), {
      has: (_, name: string) => find(name) !== undefined,
      get: (_, name: string) => find(name)?.get(),
      set(_, name: string, value) {
        const binding = find(name)
        if (binding && !binding.isMissing) binding.set(value)
        else filled.set(name, box(value))
        return true
      },
    }),
    values: () => valuesOf(visible(variables)),
    close(declared) {
      const bindings = new Map(
        [...declared].map(([name, binding]) => [
          name,
          binding.isMissing || hasValue(binding) ? binding : missing(name, "did not finish"),
        ]),
      )
      // A function from above may have assigned a variable of its own cell, which only reading it shows. The list is
      // emptied, since the cell's own functions keep this scope alive.
      const changed = variables.splice(0).filter(({ binding, value }) => !Object.is(binding.get(), value))
      const assigned = [...visible(changed), ...filled].filter(([name]) => !declared.has(name))
      return { bindings, values: valuesOf([...bindings, ...assigned]) }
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

function valuesOf(bindings: [string, Binding][]): Map<string, unknown> {
  return new Map(bindings.filter(([, binding]) => hasValue(binding)).map(([name, { get }]) => [name, get()]))
}
