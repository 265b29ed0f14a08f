// Intervals and paired tests, all at 95%.
import { sum, wilson } from "../math.ts"

const SIGNIFICANCE = 0.05
/** With fewer rows that differ, even all of them going one way could be chance. */
const MIN_DIFFERING = 6
/** Student's t for 1 to 4 degrees of freedom, where the series below is too coarse. */
const SMALL_T = [12.7062, 4.3027, 3.1824, 2.7764]

export interface Estimate {
  mean: number
  low: number
  high: number
}

/** Wilson's interval for pass or fail, and otherwise Student's, kept within 0 and 1 if the scores are. */
export function estimate(scores: number[]): Estimate {
  const mean = meanOf(scores)
  if (scores.every(isPassOrFail)) {
    const [low, high] = scores.length > 0 ? wilson(sum(scores), scores.length) : [0, 1]
    return { mean, low: Math.min(low, mean), high: Math.max(high, mean) }
  }
  const margin = marginOf(scores)
  if (!scores.every(isShare)) return { mean, low: mean - margin, high: mean + margin }
  return scores.length === 1
    ? { mean, low: 0, high: 1 }
    : { mean, low: Math.max(0, mean - margin), high: Math.min(1, mean + margin) }
}

export interface PairedTest {
  /** The mean of the second's scores less the first's. */
  difference: number
  /** Half the width of its interval. */
  margin: number
  /** Whether chance is an unlikely cause of it. */
  significant: boolean
}

/** Of two scores for each row: McNemar's exact test for pass or fail, and otherwise the paired t-test. */
export function pairedTest(pairs: [first: number, second: number][]): PairedTest {
  const differences = pairs.map(([first, second]) => second - first)
  const [difference, margin] = [meanOf(differences), marginOf(differences)]
  const gains = differences.filter((each) => each > 0).length
  const losses = differences.filter((each) => each < 0).length
  const significant = pairs.every((pair) => pair.every(isPassOrFail))
    ? signTest(gains, losses) < SIGNIFICANCE
    : gains + losses >= MIN_DIFFERING && Math.abs(difference) > margin
  return { difference, margin, significant }
}

/** The chance of so uneven a split in tosses of a fair coin, either way. */
export function signTest(heads: number, tails: number): number {
  const tosses = heads + tails
  let tail = 0
  for (let count = 0, logChance = -tosses * Math.LN2; count <= Math.min(heads, tails); count++) {
    tail += Math.exp(logChance)
    logChance += Math.log((tosses - count) / (count + 1))
  }
  return Math.min(1, 2 * tail)
}

function isShare(score: number): boolean {
  return score >= 0 && score <= 1
}

/** 0 for no values. */
export function meanOf(values: number[]): number {
  return sum(values) / Math.max(1, values.length)
}

export function isPassOrFail(score: number): boolean {
  return score === 0 || score === 1
}

function marginOf(values: number[]): number {
  if (values.length < 2) return 0
  const [mean, freedom] = [meanOf(values), values.length - 1]
  const variance = sum(values.map((value) => (value - mean) ** 2)) / freedom
  return criticalT(freedom) * Math.sqrt(variance / values.length)
}

/** Fisher's series in the degrees of freedom, with the normal quantile 1.96 put in. It is good to three decimals. */
function criticalT(freedom: number): number {
  const series = [1.959964, 2.372272, 2.822499, 2.555852, 1.589536]
  return SMALL_T[freedom - 1] ?? sum(series.map((term, power) => term / freedom ** power))
}
