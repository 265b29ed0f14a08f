// Runs every variant on every row, on each model in turn, and keeps only the outcomes.
import { EspalierError, throwIfAborted } from "../errors.ts"
import { checkSettings, fail, FLAG, FUNCTION, type OptionRule } from "../grammar/options.ts"
import { hash } from "../ids.ts"
import { isRecord } from "../program/copy-plain.ts"
import { PendingState, State, type Host } from "../program/index.ts"
import { toJsonText } from "../program/json-text.ts"
import { linkOf } from "../program/state.ts"
import { MAX_COLUMNS, MAX_OUTCOMES, type Grid, type GridPlace, type Outcome } from "../run/grid.ts"
import { clip } from "../text.ts"
import { checkExpected, describeFailure, describeState, labelOf, matchExpected, readScore } from "./outcome.ts"
import type { Score } from "./outcome.ts"
import { reportOf, type EvaluationReport } from "./report.ts"

/** One way to prompt: from a model's state and a row, to the state that is scored. */
export type Variant<Row> = (lm: State, row: Row) => State | PromiseLike<State>

export interface EvaluateOptions<Row> {
  rows: readonly Row[]
  /** The prompts to compare, by name. */
  variants: Record<string, Variant<Row>>
  /** The variables that a right answer has, such as `{ label: row.label }`. */
  expected?: (row: Row) => unknown
  /** Scores a row's last state, in place of comparing it with `expected`. It may ask a model. */
  score?: (lm: State, row: Row) => Score | PromiseLike<Score>
  /** The mean that every model and variant must reach to have `passed`. */
  min?: number
  /** In a notebook, `false` asks the model again for the answers that an earlier run has, and samples anew. */
  reuse?: boolean
}

/** One model's state, or several by name. */
export type Models = State | PendingState | Record<string, State | PendingState>

/** What a notebook adds to the host of its states. */
export interface WatchedHost extends Host {
  /** Its name, unless it is the notebook's own. */
  model?: string
  gridWatcher?: GridWatcher
}

/** Shows and records an evaluation's grid. */
export interface GridWatcher {
  ownModel?: string
  /** Calls `fill`, unless it has the outcomes already. */
  watch(grid: Grid, reuse: boolean, fill: Fill): Promise<EvaluationReport>
}

/** Runs the rows, or `only` one. */
type Fill = (listener: {
  only?: GridPlace
  /** Hears of a row's last state, before it is scored. */
  onState?: (state: State) => void
  onOutcome?: (place: GridPlace, outcome: Outcome) => Promise<void>
}) => Promise<void>

/** Rows that are run before any is given to a judge, so that the two prompts, or models, do not take turns at each. */
const JUDGED_TOGETHER = 32
const MAX_FIELDS = 30
const MAX_VALUE_LENGTH = 4000
const MAX_SHOWN_LENGTH = 20_000_000

const RULES: Record<keyof EvaluateOptions<unknown>, OptionRule> = {
  rows: ['an array, such as await file("rows.csv").rows()', Array.isArray],
  variants: [
    "an object of functions, such as { short: (lm, row) => lm.user(row.text).assistant(gen()) }",
    (value) => isRecord(value) && Object.values(value).every(FUNCTION[1]),
  ],
  expected: FUNCTION,
  score: FUNCTION,
  min: ["a number", Number.isFinite],
  reuse: FLAG,
}

/**
 * Tries each variant of a prompt on each row, and says how often it is right and which is better. A row that throws
 * scores 0, and the others go on.
 * @example const report = await evaluate(model, {
 *   rows: await file("reviews.csv").rows(),
 *   variants: { short: (lm, row) => lm.user(row.text).assistant(select(["good", "bad"], { name: "label" })) },
 *   expected: (row) => ({ label: row.label }),
 * })
 */
export async function evaluate<Row>(models: Models, options: EvaluateOptions<Row>): Promise<EvaluationReport> {
  checkEvaluation(options)
  const states = await namedStates(models)
  const watcher = hostOf(states[0][1]).gridWatcher
  const jobs = states.flatMap(([label, lm]) => {
    const { model } = hostOf(lm)
    const heading = {
      model: label ?? model ?? (watcher?.ownModel || "model"),
      ...(!model && { ownModel: true as const }),
    }
    return Object.entries(options.variants).map(([variant, step]) => ({ lm, step, heading: { ...heading, variant } }))
  })
  const rows = [...options.rows]
  if (jobs.length > MAX_COLUMNS || jobs.length * rows.length > MAX_OUTCOMES) {
    const limits = `${MAX_COLUMNS} models times variants, and ${MAX_OUTCOMES.toLocaleString("en")} of those times rows`
    throw new EspalierError("limit", `evaluate takes at most ${limits}.`)
  }
  const grid: Grid = {
    ...describeRows(rows, options.expected),
    columns: jobs.map(({ heading }) => ({ ...heading, outcomes: rows.map(() => null) })),
    min: options.min,
  }

  const fill: Fill = async ({ only, onState, onOutcome }) => {
    for (const [column, { lm, step }] of jobs.entries()) {
      if (only && only.column !== column) continue
      const run = (row: number): Promise<PendingScore> =>
        runRow(forRow(lm, grid.rows[row].key), rows[row], step, options, onState)
      await runColumn(lm, only ? [only.row] : [...rows.keys()], run, async (row, outcome) => {
        grid.columns[column].outcomes[row] = outcome
        await onOutcome?.({ column, row }, outcome)
      })
    }
  }
  return watcher ? watcher.watch(grid, options.reuse ?? true, fill) : fill({}).then(() => reportOf(grid))
}

function hostOf(lm: State): WatchedHost {
  return linkOf(lm).environment
}

/** The second half of a row's work. It calls `onJudge` if the score is not at hand at once. */
type PendingScore = (onJudge: () => void) => Promise<Outcome>

/** As many rows at once as the model takes. On a local one that is one, so the prompt's start stays in its cache. */
async function runColumn(
  lm: State,
  rows: number[],
  run: (row: number) => Promise<PendingScore>,
  finish: (row: number, outcome: Outcome) => Promise<void>,
): Promise<void> {
  const { runner, signal } = linkOf(lm).environment
  // This loads the model, whose failure to load is no row's.
  const concurrency = await runner.concurrency(undefined, { signal })
  let [next, batchSize] = [0, 1]
  const onJudge = (): void => void (batchSize = concurrency === 1 ? JUDGED_TOGETHER : 1)

  async function work(): Promise<void> {
    while (next < rows.length) {
      const batch = rows.slice(next, (next += batchSize))
      const scorings: PendingScore[] = []
      for (const row of batch) scorings.push(await run(row))
      for (const [index, row] of batch.entries()) await finish(row, await scorings[index](onJudge))
    }
  }
  await Promise.all(Array.from({ length: concurrency }, work)).finally(() => (next = Infinity))
}

async function runRow<Row>(
  lm: State,
  row: Row,
  step: Variant<Row>,
  options: EvaluateOptions<Row>,
  onState?: (state: State) => void,
): Promise<PendingScore> {
  const startedAt = performance.now()
  let described: Omit<Outcome, "score"> | undefined
  function failed(error: unknown): Outcome {
    throwIfAborted(linkOf(lm).environment.signal)
    if (!described && error instanceof EspalierError && error.partial instanceof State) onState?.(error.partial)
    described ??= { output: "", tokens: 0, ms: Math.round(performance.now() - startedAt) }
    return { score: 0, ...described, ...describeFailure(error) }
  }

  try {
    const expected = options.expected && checkExpected(options.expected(row))
    const state: unknown = await step(lm, row)
    if (!(state instanceof State)) fail("A variant must return a state, as in (lm, row) => lm.user(…).assistant(…).")
    onState?.(state)
    const facts = (described = describeState(state, lm, expected, performance.now() - startedAt))
    return async (onJudge) => {
      try {
        if (!options.score) return { ...matchExpected(state, expected, facts.output), ...facts }
        const score = options.score(state, row)
        if (score instanceof Promise) onJudge()
        return { ...readScore(await score), ...facts }
      } catch (error) {
        return failed(error)
      }
    }
  } catch (error) {
    const outcome = failed(error)
    return () => Promise.resolve(outcome)
  }
}

/** The same state, with a path from which a notebook derives seeds that are the row's own. */
function forRow(lm: State, key: number): State {
  return new State({ ...linkOf(lm), path: key })
}

function checkEvaluation<Row>(options: Partial<EvaluateOptions<Row>>): void {
  checkSettings("evaluate", options, RULES)
  const { rows = [], variants = {}, expected, score } = options
  if (rows.length === 0) fail("evaluate needs rows: an array with at least one.")
  if (Object.keys(variants).length === 0) fail(`evaluate needs variants: ${RULES.variants[0]}.`)
  if (!expected && !score) fail("evaluate needs expected or score. To see the answers only, give score: () => true.")
}

async function namedStates(models: Models): Promise<[label: string | undefined, lm: State][]> {
  const named: [string | undefined, unknown][] = isRecord(models) ? Object.entries(models) : [[undefined, models]]
  if (named.length === 0 || !named.every(([, lm]) => lm instanceof State || lm instanceof PendingState)) {
    fail(
      'evaluate takes a model first, or several by name, as in { small: model, big: await loadModel("owner/name") }.',
    )
  }
  return Promise.all(named.map(async ([label, lm]) => [label, await (lm as State | PendingState)]))
}

function describeRows<Row>(rows: Row[], expected?: (row: Row) => unknown): Pick<Grid, "fields" | "rows"> {
  const records = rows.map((row): Record<string, unknown> => (isRecord(row) ? row : { row }))
  const fields = [...new Set(records.flatMap(Object.keys))].slice(0, MAX_FIELDS)
  const length = Math.min(MAX_VALUE_LENGTH, Math.floor(MAX_SHOWN_LENGTH / (rows.length * fields.length)))
  const cut = (text: string): string => clip(text, length)
  const copies = new Map<number, number>()
  return {
    fields,
    rows: records.map((record, index) => {
      const values = fields.map((field) => (Object.hasOwn(record, field) ? shown(record[field]) : ""))
      const content = hash(JSON.stringify(values))
      const copy = copies.get(content) ?? 0
      copies.set(content, copy + 1)
      const label = expected && attempt(() => labelOf(checkExpected(expected(rows[index]))))
      return { key: hash(`${content} ${copy}`), values: values.map(cut), expected: label }
    }),
  }
}

function shown(value: unknown): string {
  return typeof value === "string" || typeof value === "bigint"
    ? String(value)
    : (attempt(() => toJsonText(value)) ?? "")
}

/** For what is only shown. An `expected` that throws is reported when its row runs. */
function attempt(describe: () => string | undefined): string | undefined {
  try {
    return describe()
  } catch {
    return undefined
  }
}
