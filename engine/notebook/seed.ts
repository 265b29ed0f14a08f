import type { Runner } from "../program/runner.ts"

/** Short enough to read out and to type. */
export function randomSeed(): number {
  return Math.floor(Math.random() * 1_000_000)
}

/** Gives `seed` to the spans that name none, so that a run can be repeated. */
export function withSeed(runner: Runner, seed: number): Runner {
  return {
    ...runner,
    append: (request, options) => runner.append({ ...request, sampling: { seed, ...request.sampling } }, options),
  }
}
