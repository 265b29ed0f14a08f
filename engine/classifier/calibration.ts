// From the model's scores for the labels to probabilities that can be trusted: a logistic regression that starts from
// the scores less each label's head start, and leaves them only as far as the examples insist.
import { logSum, sum } from "../math.ts"

/** A label's logit is `scale` times its own score, plus its row of `mix` times all the scores, plus its offset. */
export interface Calibration {
  scale: number
  offsets: number[]
  mix?: number[][]
}

/** What the model made of one example. */
export interface Scored {
  /** From `centred`. */
  scores: number[]
  /** The right label's index. */
  label: number
}

/** Scores further below the best than this are all alike: no. */
const FLOOR = -30
/** How firmly the scale and the offsets, and then the mix, are held at their starting values. */
const RIDGE = 1
const MIX_RIDGE = 3
const STEPS = 120

/** Log probabilities less their mean, since only their differences matter. */
export function centred(logProbs: number[]): number[] {
  const best = Math.max(...logProbs)
  const floored = logProbs.map((logProb) => Math.max(logProb - best, FLOOR))
  const mean = sum(floored) / floored.length
  return floored.map((score) => score - mean)
}

/** The log probability of each label. */
export function calibrated({ scale, offsets, mix }: Calibration, scores: number[]): number[] {
  const logits = scores.map((score, label) => scale * score + offsets[label] + (mix ? dot(mix[label], scores) : 0))
  const total = logSum(logits)
  return logits.map((logit) => logit - total)
}

/**
 * `blank` holds the scores for an input that says nothing, which stand in for a label with no example. With `mixed`,
 * one label's score can count for another, as where the model confuses the two.
 */
export function calibrate(examples: Scored[], blank: number[], { mixed }: { mixed: boolean }): Calibration {
  const byLabel = blank.map((_, label) => examples.filter((example) => example.label === label))
  const centre = meanOf(byLabel.map((own) => (own.length > 0 ? meanOf(own.map(({ scores }) => scores)) : blank)))
  if (examples.length === 0) return { scale: 1, offsets: centre.map((score) => -score) }

  const shifted = examples.map(({ scores }) => scores.map((score, label) => score - centre[label]))
  const spread = Math.sqrt(sum(shifted.map((row) => dot(row, row))) / (examples.length * blank.length)) || 1
  const weights = weightsOf(examples)
  const rows = examples.map(({ label }, index) => ({
    scores: shifted[index].map((score) => score / spread),
    label,
    weight: weights[index],
  }))
  const fitted = regress(rows, spread, mixed)

  // Back to the scores' own units.
  const scale = fitted.scale / spread
  const mix = fitted.mix?.map((row) => row.map((weight) => weight / spread))
  const offsets = fitted.offsets.map(
    (offset, label) => offset - scale * centre[label] - (mix ? dot(mix[label], centre) : 0),
  )
  return { scale, offsets, ...(mix && { mix }) }
}

/** Each label counts about alike, however many examples it has. The weights' mean is 1. */
export function weightsOf(examples: Scored[]): number[] {
  const weights = examples.map(({ label }) => 1 / (1 + examples.filter((other) => other.label === label).length))
  const mean = sum(weights) / weights.length
  return weights.map((weight) => weight / mean)
}

/** Minimises the weighted log loss, with ridge penalties, by gradient descent with momentum. */
function regress(rows: (Scored & { weight: number })[], firstScale: number, mixed: boolean): Calibration {
  const size = rows[0].scores.length
  // The scale, then the offsets, then the mix by rows.
  const start = [firstScale, ...Array.from({ length: mixed ? size + size * size : size }, () => 0)]
  const unpack = (values: number[]): Calibration => ({
    scale: values[0],
    offsets: values.slice(1, 1 + size),
    mix: mixed
      ? rows[0].scores.map((_, label) => values.slice(1 + size * (label + 1), 1 + size * (label + 2)))
      : undefined,
  })
  // No curvature is greater than this, so a step of its inverse never overshoots.
  const curvature = MIX_RIDGE + sum(rows.map(({ scores, weight }) => weight * (0.5 + dot(scores, scores))))

  let [values, ahead] = [start, start]
  for (let step = 0; step < STEPS; step++) {
    const gradient = ahead.map((value, at) => (at <= size ? RIDGE : MIX_RIDGE) * (value - start[at]))
    const calibration = unpack(ahead)
    for (const { scores, label: right, weight } of rows) {
      calibrated(calibration, scores).forEach((logProb, label) => {
        const error = weight * (Math.exp(logProb) - Number(label === right))
        gradient[0] += error * scores[label]
        gradient[1 + label] += error
        if (mixed) scores.forEach((score, other) => (gradient[1 + size * (label + 1) + other] += error * score))
      })
    }
    const next = ahead.map((value, at) => value - gradient[at] / curvature)
    ahead = next.map((value, at) => value + (step / (step + 3)) * (value - values[at]))
    values = next
  }
  return unpack(values)
}

export function meanOf(rows: number[][]): number[] {
  return rows[0].map((_, column) => sum(rows.map((row) => row[column])) / rows.length)
}

function dot(a: number[], b: number[]): number {
  return a.reduce((total, value, index) => total + value * b[index], 0)
}
