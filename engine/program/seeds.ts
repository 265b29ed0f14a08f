import { hash } from "../ids.ts"

/** Short enough to read out and to type. */
export function randomSeed(): number {
  return Math.floor(Math.random() * 1_000_000)
}

/**
 * Gives each append of a run a seed of its own, so that forks and retries draw independently. A seed depends on the
 * run's, and on the path to the state: which child each ancestor is of its parent. So the order in which concurrent
 * answers arrive does not matter.
 */
export class Seeds {
  readonly #seed: number
  readonly #children = new WeakMap<object, number>()

  constructor(seed: number) {
    this.#seed = seed
  }

  /** The path to the next child that this run makes of `parent`. */
  nextPath(parent: { path: number }): number {
    const index = this.#children.get(parent) ?? 0
    this.#children.set(parent, index + 1)
    return hash(`${parent.path} ${index}`)
  }

  seedAt(path: number): number {
    return hash(`${this.#seed} ${path}`) % 2 ** 31
  }
}

/** A stand-in for `Math.random` that a seed repeats. */
export function seededRandom(seed: number): () => number {
  let draws = 0
  return () => hash(`${draws++} random ${seed}`) / 2 ** 53
}
