import { localRunner } from "../../../../engine/decode/local-runner.ts"
import type { Backend } from "../../../../engine/models/backend.ts"
import type { CellRun } from "../../../../engine/notebook/cell-run.ts"
import { Recorder } from "../../../../engine/notebook/recorder.ts"
import { emptyState, idOf, type State } from "../../../../engine/program/index.ts"
import type { Runner } from "../../../../engine/program/runner.ts"
import { layOut, type Layout } from "../layout.ts"
import { chainOf, threadsOf } from "../threads.ts"
import { timelineOf } from "../timeline.ts"

export type Program = (model: State) => PromiseLike<State | State[] | void>

/** Runs a program as a cell whose value is the states that it returns. `frames` is the run after each event. */
export async function record(
  backend: Backend,
  program: Program,
  wrap = (runner: Runner) => runner,
): Promise<{ run: CellRun; states: State[]; frames: CellRun[] }> {
  const recorder = new Recorder("the source", 1)
  const frames: CellRun[] = []
  const model = emptyState({
    runner: wrap(localRunner(backend)),
    onEvent(event) {
      recorder.record(event)
      frames.push(recorder.snapshot())
    },
  })
  const states = [(await program(model)) ?? []].flat()
  for (const state of states) recorder.add({ type: "state", node: idOf(state) })
  return { run: recorder.snapshot("done"), states, frames }
}

export function layoutsOf(run: CellRun): Layout[] {
  return threadsOf(run).map(({ tip, fresh, searches }) => layOut(timelineOf(chainOf(run, tip), fresh, searches)))
}
