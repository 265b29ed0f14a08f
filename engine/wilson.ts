/** Wilson's 95% interval for a share. */
export function wilson(successes: number, count: number): [low: number, high: number] {
  const z = 1.959964
  const middle = (successes + z ** 2 / 2) / (count + z ** 2)
  const reach = (z * Math.sqrt((successes * (count - successes)) / count + z ** 2 / 4)) / (count + z ** 2)
  return [Math.max(0, middle - reach), Math.min(1, middle + reach)]
}
