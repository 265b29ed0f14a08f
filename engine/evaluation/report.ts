// What a grid comes to: a result for each column, and a verdict on each pair of them.
import { sum } from "../math.ts"
import { isComplete, type Column, type Grid, type Outcome } from "../run/grid.ts"
import { formatCount } from "../text.ts"
import { observationsOf } from "./observations.ts"
import { estimate, isPassOrFail, meanOf, pairedTest, type Estimate, type PairedTest } from "./statistics.ts"

/** Plain JSON. */
export interface EvaluationReport {
  /** Whether every mean reached `min`. */
  passed: boolean
  min?: number
  /** One for each model and variant, in the order given. */
  results: EvaluationResult[]
  /** One for each pair of results. */
  comparisons: Comparison[]
}

export interface EvaluationResult extends ColumnSummary {
  /** In the order of the rows that were given. */
  rows: (Outcome & { expected?: string })[]
}

/** `low` and `high` are a 95% interval of the mean. */
export interface ColumnSummary extends Estimate {
  model: string
  variant: string
  count: number
  errors: number
  /** The mean of each score, where a row has several. */
  scores?: Record<string, number>
  /** Of all its rows together, as is `ms`. */
  tokens: number
  ms: number
  /** What stands out in its answers, in sentences. */
  observations: string[]
}

export interface Comparison extends PairedTest {
  /** Indexes among the results. */
  first: number
  second: number
  /** The rows that both have run. */
  count: number
  verdict: string
}

/** A mean may be a rounding error short of what its rows add up to. */
const TOLERANCE = 1e-9
const LONG_NAME = 16

export function reportOf(grid: Grid): EvaluationReport {
  const results = grid.columns.map((column) => ({
    ...summaryOf(grid, column),
    rows: column.outcomes.flatMap((outcome, index) => {
      const { expected } = grid.rows[index]
      return outcome ? { ...outcome, ...(expected !== undefined && { expected }) } : []
    }),
  }))
  const { min } = grid
  const passed = isComplete(grid) && results.every(({ mean }) => reaches(mean, min))
  return { passed, ...(min !== undefined && { min }), results, comparisons: comparisonsOf(grid) }
}

export function reaches(mean: number, min = -Infinity): boolean {
  return mean >= min - TOLERANCE
}

/** Of the rows that have run. */
export function summaryOf(grid: Grid, column: Column): ColumnSummary {
  const outcomes = column.outcomes.filter((outcome) => outcome !== null)
  const names = new Set(outcomes.flatMap(({ scores = {} }) => Object.keys(scores)))
  const meanFor = (name: string): number =>
    meanOf(outcomes.flatMap(({ scores, error }) => (error === undefined ? (scores?.[name] ?? []) : 0)))
  return {
    model: column.model,
    variant: column.variant,
    count: outcomes.length,
    errors: outcomes.filter(({ error }) => error !== undefined).length,
    ...estimate(outcomes.map(({ score }) => score)),
    ...(names.size > 0 && { scores: Object.fromEntries([...names].map((name) => [name, meanFor(name)])) }),
    tokens: sum(outcomes.map(({ tokens }) => tokens)),
    ms: sum(outcomes.map(({ ms }) => ms)),
    observations: observationsOf(grid, column),
  }
}

/** Each pair of columns, on the rows that both have run. */
export function comparisonsOf(grid: Grid): Comparison[] {
  const { columns } = grid
  const [titles, { format, unit }] = [titlesOf(grid), scaleOf(grid)]
  return columns.flatMap((a, first) =>
    columns.slice(first + 1).map((b, offset) => {
      const second = first + 1 + offset
      const pairs: [number, number][] = []
      a.outcomes.forEach((one, row) => one && b.outcomes[row] && pairs.push([one.score, b.outcomes[row].score]))
      const test = pairedTest(pairs)
      const [better, worse] = test.difference > 0 ? [titles[second], titles[first]] : [titles[first], titles[second]]
      const verdict = test.significant
        ? `${better} is better than ${worse} by ${format(Math.abs(test.difference))} ± ${format(test.margin)}${unit}.`
        : `${formatCount(pairs.length, "row")} cannot tell ${titles[first]} and ${titles[second]} apart.`
      return { first, second, count: pairs.length, ...test, verdict }
    }),
  )
}

/** Where the pairs are too many to read, those with the best column. */
export function mainComparisons(comparisons: Comparison[], estimates: Estimate[]): Comparison[] {
  const means = estimates.map(({ mean }) => mean)
  const best = means.indexOf(Math.max(...means))
  return comparisons.filter(({ first, second }) => estimates.length <= 3 || first === best || second === best)
}

/** What tells each column from the others: its variant, its model, or both. */
export function titlesOf({ columns }: Pick<Grid, "columns">): string[] {
  const models = [...new Set(columns.map(({ model }) => model))]
  const tellsApart = (names: string[]): boolean => names.every(Boolean) && new Set(names).size === models.length
  const names = [withoutSharedWords(models.map(shortName)), models.map(shortName)].find(tellsApart) ?? models
  const hasVariants = columns.some(({ variant }) => variant !== columns[0].variant)
  return columns.map(({ model, variant }) => {
    const name = names[models.indexOf(model)]
    return models.length === 1 ? variant : hasVariants ? `${variant} on ${name}` : name
  })
}

/** Of long names only: "SmolLM2-135M-Instruct" beside "SmolLM2-360M-Instruct" is "135M". */
function withoutSharedWords(names: string[]): string[] {
  const words = names.map((name) => name.split("-"))
  const isOwn = (word: string): boolean => !words.every((all) => all.includes(word))
  return names.every(({ length }) => length <= LONG_NAME) ? names : words.map((all) => all.filter(isOwn).join("-"))
}

/** Without its owner or its folder. */
export function shortName(model: string): string {
  return model.replace(/^.*[/\\](?=.)/, "")
}

/** How a grid's scores are read: as shares if all lie from 0 to 1, and otherwise as they are. */
export interface Scale {
  bottom: number
  top: number
  /** Some score is neither 0 nor 1. */
  isGraded: boolean
  /** A row that scores less is wrong. Of graded scores, this is the grid's `min` if it has one. */
  pass: number
  /** A difference, without its `unit`. */
  format(this: void, difference: number): string
  unit: string
  formatScore(this: void, score: number): string
  formatInterval(this: void, estimate: Estimate): string
}

export function scaleOf({ columns, min }: Grid): Scale {
  let [bottom, top, isGraded] = [0, 1, false]
  for (const outcome of columns.flatMap(({ outcomes }) => outcomes)) {
    const score = outcome?.score ?? 0
    bottom = Math.min(bottom, score)
    top = Math.max(top, score)
    isGraded ||= !isPassOrFail(score)
  }
  const areShares = bottom === 0 && top === 1
  const format = (value: number): string =>
    areShares ? formatPoints(100 * value) : String(Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 6)))
  const formatScore = (score: number): string => format(score) + (areShares ? "%" : "")
  return {
    bottom,
    top,
    isGraded,
    pass: (isGraded ? min : undefined) ?? top,
    format,
    unit: areShares ? " points" : "",
    formatScore,
    formatInterval: ({ low, high }) => `${format(low)}${low < 0 ? " to " : "–"}${formatScore(high)}`,
  }
}

export function isWrong(outcome: Outcome | null, { pass }: Scale): boolean {
  return outcome !== null && (outcome.error !== undefined || !reaches(outcome.score, pass))
}

/** Whole points, but for near 0 and 100, which must not be taken for those. */
function formatPoints(points: number): string {
  const fromEnd = Math.min(Math.abs(points), Math.abs(100 - points))
  return String(Number(points.toFixed(fromEnd >= 2 ? 0 : fromEnd >= 0.1 ? 1 : 3)))
}
