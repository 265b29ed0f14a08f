import { describeProgress, isComplete, progressOf, type Grid } from "../../engine/evaluation/index.ts"
import { StatusLine } from "../progress.ts"
import type { Screen } from "../terminal.ts"

const BAR_WIDTH = 24

/** Shows how far a grid has come, until it is complete. */
export class GridProgress extends StatusLine {
  readonly #hasBar: boolean

  constructor(screen: Screen) {
    super(screen)
    this.#hasBar = Boolean(screen.isTTY)
  }

  show(grid: Grid): void {
    if (isComplete(grid)) return this.clear()
    const { done, total } = progressOf(grid)
    const bar = "█".repeat((BAR_WIDTH * done) / total).padEnd(BAR_WIDTH, "░")
    this.draw(`${this.#hasBar ? bar : "Evaluating:"} ${describeProgress(grid)}`, done / total)
  }
}
