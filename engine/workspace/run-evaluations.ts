// The evaluations of one run of a cell: gathers each one's grid as its rows finish, and shows it now and then.
import { EspalierError } from "../errors.ts"
import { scoresOf, withScoresBefore, type GridScores } from "../evaluation/changes.ts"
import type { EvaluationPlan, EvaluationStart, RowReport } from "../notebook/calls.ts"
import { isComplete, progressOf, type Grid, type GridPlace, type OneRow } from "../run/grid.ts"
import type { OutputBody } from "../run/record.ts"
import { EvaluationCache, type CacheSlot } from "./evaluation-cache.ts"
import type { WorkspaceHost } from "./host.ts"
import type { AnswerSource } from "./run-models.ts"

const MAX_EVALUATIONS = 100
/** Of one run's grids, in characters of JSON. */
const MAX_GRIDS_LENGTH = 256_000_000
/** Showing and saving a grid take time in proportion to it, so a large one is shown less often. */
const UPDATE_MS = { least: 100, perOutcome: 0.05 }
/** Without a seed that was asked for, every run samples alike, so that it can go on from the last. */
const USUAL_SEED = 0

export interface EvaluationSetting {
  host: WorkspaceHost
  seed: number
  /** It is one of several samples, and so must draw by its own seed. */
  isSample: boolean
  /** Names the cell whose last scores to compare with, and then to replace. Absent from a branch or a sample. */
  cellKey?: string
  /** The grids of a record that is run again. */
  recorded: Grid[]
  only?: OneRow
  /** The cell is to run rows that its record does not have. */
  leaveRecord: () => void
  add: (output: OutputBody) => (replacement: OutputBody) => void
}

interface Evaluation extends AnswerSource {
  /** Absent where only one row runs. */
  filling?: FillingGrid
  lastScores?: CacheSlot<GridScores>
}

export class RunEvaluations {
  /** `only`, with its outcome once it has one. */
  row: OneRow | undefined
  readonly #setting: EvaluationSetting
  readonly #all: Evaluation[] = []
  #length = 0

  constructor(setting: EvaluationSetting) {
    this.#setting = setting
    this.row = setting.only && { ...setting.only, outcome: undefined }
  }

  async begin({ grid, reuse }: EvaluationStart): Promise<EvaluationPlan> {
    const { host, isSample, cellKey, only, leaveRecord, add } = this.#setting
    const index = this.#all.length
    if (index === MAX_EVALUATIONS) throw new EspalierError("limit", `A cell may evaluate ${index} times at most.`)
    this.#grow(grid)
    const evaluation: Evaluation = { reuses: only !== undefined }
    this.#all.push(evaluation)
    const store = await host.evaluations?.loadStore()
    const cache = (evaluation.cache = store && new EvaluationCache(store))

    const recorded: Grid | undefined = (only?.grids ?? this.#setting.recorded)[index]
    if (only && index === only.grids.length - 1) return { index, seed: recorded.seed ?? 0, only: placeIn(grid, only) }
    if (recorded && isComplete(recorded)) {
      if (!only) add({ type: "evaluation", grid: recorded })
      return { index, seed: 0, recorded }
    }

    leaveRecord()
    evaluation.reuses = reuse && !host.evaluations?.fresh
    const seed = evaluation.reuses && host.seed === undefined && !isSample ? USUAL_SEED : this.#setting.seed
    if (index === 0) await cache?.deleteExpired()
    evaluation.lastScores = cellKey === undefined ? undefined : cache?.scores(`${cellKey} ${index}`)
    const before = await evaluation.lastScores?.read()
    const columns = before ? withScoresBefore(grid, before) : grid.columns
    const filling = (evaluation.filling = new FillingGrid({ ...grid, columns, seed }, add))
    evaluation.onReuse = () => filling.noteReuse()
    return { index, seed }
  }

  async finishRow(report: RowReport): Promise<void> {
    const { filling, lastScores } = this.#all[report.evaluation] ?? {}
    this.#grow(report.outcome)
    if (!filling) this.row &&= { ...this.row, outcome: report.outcome }
    else if (filling.put(report)) await lastScores?.write(scoresOf(filling.grid))
  }

  /** Where the calls that an evaluation's rows make may find their answers. */
  sourceFor(evaluation: number | undefined): AnswerSource | undefined {
    return this.#all[evaluation ?? -1]
  }

  /** Shows each grid as it stands. */
  end(): void {
    for (const { filling } of this.#all) filling?.end()
  }

  #grow(part: object): void {
    this.#length += JSON.stringify(part).length
    if (this.#length > MAX_GRIDS_LENGTH) throw new EspalierError("limit", "The cell's evaluations have too much text.")
  }
}

class FillingGrid {
  readonly grid: Grid
  readonly #replace: (output: OutputBody) => void
  readonly #updateMs: number
  #left: number
  /** Since when rows have gone at the model's pace: not reused, and with the model loaded. */
  #pace: { since: number; left: number } | undefined
  #timer: ReturnType<typeof setTimeout> | undefined
  #hasEnded = false

  constructor(grid: Grid, add: EvaluationSetting["add"]) {
    this.grid = copyOf(grid)
    this.#left = progressOf(grid).total
    this.#updateMs = Math.max(UPDATE_MS.least, UPDATE_MS.perOutcome * this.#left)
    this.#replace = add({ type: "evaluation", grid: copyOf(grid) })
  }

  /** Says whether that was the last. */
  put({ column, row, outcome }: RowReport): boolean {
    const { outcomes } = this.grid.columns[column]
    if (outcomes[row] !== null) throw new EspalierError("invalid-argument", "That row is not waiting for an outcome.")
    outcomes[row] = outcome
    this.#left--
    this.#pace ??= { since: Date.now(), left: this.#left }
    if (this.#left === 0) this.end()
    if (!this.#hasEnded) this.#timer ??= setTimeout(() => this.#show(), this.#updateMs)
    return this.#left === 0
  }

  noteReuse(): void {
    this.grid.reused = (this.grid.reused ?? 0) + 1
    this.#pace = undefined
  }

  end(): void {
    if (this.#hasEnded) return
    this.#hasEnded = true
    this.#show()
  }

  #show(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const { since, left } = this.#pace ?? { since: 0, left: this.#left }
    const isKnown = !this.#hasEnded && left - this.#left >= 2
    const msLeft = isKnown ? Math.round(((Date.now() - since) / (left - this.#left)) * this.#left) : undefined
    this.#replace({ type: "evaluation", grid: { ...copyOf(this.grid), msLeft } })
  }
}

function copyOf(grid: Grid): Grid {
  return { ...grid, columns: grid.columns.map((column) => ({ ...column, outcomes: [...column.outcomes] })) }
}

/** Where a row of the recorded grid stands in the one that the cell has now made. */
function placeIn(grid: Grid, { grids, place }: OneRow): GridPlace {
  const { rows, columns } = grids.at(-1)!
  const row = grid.rows.findIndex(({ key }) => key === rows[place.row].key)
  if (row >= 0 && grid.columns[place.column]?.variant === columns[place.column].variant) return { ...place, row }
  throw new EspalierError("invalid-argument", "The evaluation no longer has this row or variant. Run the cell again.")
}
