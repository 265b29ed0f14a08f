import { localRunner } from "../../../../engine/decode/local-runner.ts"
import type { Backend } from "../../../../engine/models/backend.ts"
import type { CellRun } from "../../../../engine/run/record.ts"
import { Recorder } from "../../../../engine/run/recorder.ts"
import { emptyState, idOf, type State } from "../../../../engine/program/index.ts"
import { layOut, type Layout } from "../layout.ts"
import { chainOf, threadsOf } from "../../../../engine/run/threads.ts"
import { timelineOf } from "../timeline.ts"

export type Program = (model: State) => PromiseLike<State | State[] | void>

/** Runs a program as a cell whose value is the states that it returns. `frames` is the run after each event. */
export async function record(
  backend: Backend,
  program: Program,
): Promise<{ run: CellRun; states: State[]; frames: CellRun[] }> {
  const recorder = new Recorder({ id: "run", source: "the source", seed: 1 })
  const frames: CellRun[] = []
  const model = emptyState({
    runner: localRunner(backend),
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
