export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0)
}

/** The log of the sum of numbers that are given by their logs. */
export function logSum(logs: readonly number[]): number {
  const best = logs.reduce((a, b) => Math.max(a, b), -Infinity)
  return best === -Infinity ? best : best + Math.log(logs.reduce((total, log) => total + Math.exp(log - best), 0))
}

/** Wilson's 95% interval for a share. */
export function wilson(successes: number, count: number): [low: number, high: number] {
  const z = 1.959964
  const middle = (successes + z ** 2 / 2) / (count + z ** 2)
  const reach = (z * Math.sqrt((successes * (count - successes)) / count + z ** 2 / 4)) / (count + z ** 2)
  return [Math.max(0, middle - reach), Math.min(1, middle + reach)]
}

/** Lehmer's generator: whole numbers below 2 ** 31, always the same ones for a seed. */
export function lehmer(seed: number): () => number {
  return () => (seed = (seed * 48_271) % (2 ** 31 - 1))
}
