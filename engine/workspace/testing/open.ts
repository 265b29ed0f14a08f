import { onTestFinished } from "vitest"
import type { Attachment } from "../../files/attachment.ts"
import { toUtf8 } from "../../files/decode-text.ts"
import { Kernel } from "../../notebook/kernel.ts"
import { createCell } from "../../notebook/notebook.ts"
import type { Runner } from "../../program/runner.ts"
import { echoRunner } from "../../program/testing/echo-runner.ts"
import { outputsOf, type Outputs } from "../../run/record.ts"
import { formatRecording, fromRecording } from "../../run/recording.ts"
import type { WorkspaceHost } from "../host.ts"
import { serveKernel } from "../sandbox-guest.ts"
import { Sandbox } from "../sandbox.ts"
import { outputsToSave } from "../saving.ts"
import { cellOf } from "../state.ts"
import { createWorkspace } from "../workspace.ts"

export interface TestSetup extends Partial<WorkspaceHost> {
  runner?: Runner
  files?: Attachment[]
  outputs?: (cells: { id: string }[]) => Outputs
  /** Stands in for the sandbox's end of the port. */
  guest?: (port: MessagePort, die: () => void) => void
  graceMs?: number
}

/** A workspace on these cells, whose ids are their indexes. Both ends of its sandbox are in this thread. */
export function open(
  sources: string[],
  { runner = echoRunner(), files, outputs, guest, graceMs, ...host }: TestSetup = {},
) {
  const kernels: Kernel[] = []
  const sandboxes: Sandbox[] = []
  function openExecutor(): Sandbox {
    const sandbox = new Sandbox(async (die) => {
      const { port1, port2 } = new MessageChannel()
      kernels.push(new Kernel())
      if (guest) guest(port2, die)
      else serveKernel(port2, kernels.at(-1)!)
      return { port: port1, close: () => port1.close() }
    }, graceMs)
    sandboxes.push(sandbox)
    return sandbox
  }
  onTestFinished(() => sandboxes.forEach((each) => each.close()))

  const model = { name: "toy", runner: () => runner }
  const workspace = createWorkspace({ openExecutor, loadModel: async () => model, toUtf8, ...host })
  const cells = sources.map((source, index) => ({ ...createCell("code", source), id: String(index) }))
  workspace.setModel("toy")
  workspace.open(cells, outputs?.(cells), files)
  const state = () => workspace.store.getState()
  const cell = (id: string | number) => cellOf(state(), String(id))!
  const saved = () => outputsToSave(state())

  return {
    ...workspace,
    state,
    cell,
    saved,
    kernels,
    sandboxes,
    /** Runs the cells, and gives the run of the last. */
    async run(...indexes: number[]) {
      await workspace.runCells(indexes.map(String))
      return cell(indexes.at(-1)!).run!
    },
    valueOf: (index: number) => outputsOf(cell(index).run, "value")[0]?.text,
    edit: (index: number, source: string) =>
      workspace.setCells(state().cells.with(index, { ...state().cells[index], source })),
    /** Another workspace with what this one would save, as after a reload. */
    reload(setting: TestSetup = {}) {
      const recording = formatRecording(state().cells, saved())
      const sources = state().cells.map(({ source }) => source)
      return open(sources, {
        files: state().files,
        outputs: (cells) => fromRecording(JSON.parse(recording), cells, { own: true }),
        ...setting,
      })
    },
  }
}
