/** The log of the sum of numbers that are given by their logs. */
export function logSum(logs: readonly number[]): number {
  const best = logs.reduce((a, b) => Math.max(a, b), -Infinity)
  return best === -Infinity ? best : best + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - best), 0))
}
