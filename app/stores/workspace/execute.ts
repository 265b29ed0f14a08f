// One run of one cell, from the sandbox's events to a CellRun. This module and the sandbox load at the first run.
import { messageOf } from "../../../engine/errors.ts"
import type { CellRun, OutputBody, RunEvent } from "../../../engine/notebook/cell-run.ts"
import type { Cell } from "../../../engine/notebook/notebook.ts"
import { Recorder } from "../../../engine/notebook/recorder.ts"
import { randomSeed, withSeed } from "../../../engine/notebook/seed.ts"
import type { Runner } from "../../../engine/program/runner.ts"
import { createModelRunner, Declined } from "../models/runner.ts"
import { currentModelName } from "../models/store.ts"
import { openFrame } from "../sandbox/frame.ts"
import { Sandbox, type Job, type Kept, type Outcome } from "../sandbox/sandbox.ts"
import { pageHost } from "./page-host.ts"

/** About a frame. A timer, since a hidden tab gets no frames. */
const UPDATE_MS = 16

export interface ExecuteOptions {
  /** Its inputs, answers, searches and seed are used again. */
  replay?: CellRun
  seed?: number
  /** The wrapper sees each append in order, with `sampling.seed` set. */
  wrapRunner?(runner: Runner): Runner
  signal?: AbortSignal
  /** Hears of the run at its start and then at most once a frame, but not at its end. */
  onUpdate?(run: CellRun): void
}

export interface Executed {
  run: CellRun
  /** Absent if the run took its sandbox with it. */
  kept?: Kept
  /** It ended because the person would not download its model, or wait for it. In words. */
  calledOff?: string
}

export const sandbox = new Sandbox(openFrame)

/** Never rejects. */
export async function execute(
  cell: Cell,
  { above, inputs, signal }: Pick<Job, "above" | "inputs" | "signal">,
  options: ExecuteOptions,
): Promise<Executed> {
  const { replay, seed = replay?.seed ?? randomSeed() } = options
  const recorder = new Recorder(cell.source, seed)
  const runId = recorder.id
  let timer: ReturnType<typeof setTimeout> | undefined

  function update(): void {
    timer = undefined
    options.onUpdate?.(recorder.snapshot())
  }
  function changed(): void {
    timer ??= setTimeout(update, UPDATE_MS)
  }
  function add(output: OutputBody): (replacement: OutputBody) => void {
    const replace = recorder.add(output)
    changed()
    return (replacement) => {
      replace(replacement)
      changed()
    }
  }

  function onEvent(event: RunEvent): void {
    if (event.type === "output" && event.output.type === "error" && signal.aborted) return
    recorder.record(event)
    changed()
  }

  const { runner: modelRunner, wait } = createModelRunner()
  const runner = noting(options.wrapRunner?.(modelRunner) ?? modelRunner, () => recorder.setModel(currentModelName()))

  update()
  let outcome: Outcome
  try {
    outcome = await sandbox.run({
      runId,
      cell,
      above,
      inputs: { ...inputs, ...inputsOf(replay) },
      runner: withSeed(runner, seed),
      host: pageHost(runId, add, replay),
      signal,
      onEvent,
    })
  } catch (error) {
    recorder.add({ type: "error", name: "EspalierError", message: messageOf(error) })
    outcome = { status: "failed" }
  }
  // The timer is left set, so that a late answer to the ended run starts no other.
  changed()
  clearTimeout(timer)

  const { status, saved } = outcome
  const run = recorder.snapshot(status)
  run.ms &&= Math.max(0, run.ms - wait.ms)
  const kept = saved === undefined ? undefined : { runId, saved, nodes: [...run.inherited, ...run.nodes] }
  const wentWithout = wait.failure !== undefined && run.model === undefined && status !== "done"
  const isCalledOff = wentWithout && (wait.failure instanceof Declined || signal.aborted)
  return { run, kept, calledOff: isCalledOff ? messageOf(wait.failure) : undefined }
}

/** Calls `onAnswer` whenever the model has answered, since only then is it known which model that is. */
function noting(runner: Runner, onAnswer: () => void): Runner {
  return {
    append: (request, options) =>
      runner.append(request, {
        ...options,
        onTokens(delta) {
          onAnswer()
          options?.onTokens?.(delta)
        },
      }),
    async score(request, options) {
      const scores = await runner.score(request, options)
      onAnswer()
      return scores
    },
    contextLength: () => runner.contextLength(),
  }
}

function inputsOf(run: CellRun | undefined): Record<string, unknown> {
  return Object.fromEntries(
    run?.outputs.flatMap((each) => (each.type === "input" ? [[each.name, each.value]] : [])) ?? [],
  )
}
