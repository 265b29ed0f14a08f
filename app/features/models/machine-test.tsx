import "./loading.css"
import { Fragment, useEffect, useState, type ReactNode } from "react"
import type { MachineReport } from "../../../engine/models/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import type { GpuSupport } from "../../stores/models/gpu-support.ts"
import { loadModel } from "../../stores/models/lifecycle.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { copyText } from "../../ui/clipboard.ts"

/** Loads the chosen GPU model and times it. A failure is a report too. */
export function MachineTest({ gpu }: { gpu: GpuSupport }): ReactNode {
  const selection = useModels((state) => state.selection)!
  const [test, setTest] = useState<AbortController>()
  const [report, setReport] = useState<MachineReport>()
  const [note, setNote] = useState("")
  const isOnGpu = selection.place === "GPU"
  // Closing the dialog ends the test.
  useEffect(() => () => test?.abort(), [test])

  async function run(): Promise<void> {
    const stop = new AbortController()
    const { signal } = stop
    setTest(stop)
    setReport(undefined)
    setNote("Testing. This takes about ten seconds once the model is loaded.")
    const found = await loadModel(signal)
      .then((model) => model.testMachine!(signal))
      .catch((error: unknown) => failureReport(gpu, selection.name, error))
    setTest(undefined)
    setReport(signal.aborted ? undefined : found)
    setNote(signal.aborted ? "Stopped." : "Finished.")
  }

  async function copy(rows: MachineReport): Promise<void> {
    const isCopied = await copyText(rows.map((row) => row.join(": ")).join("\n"))
    setNote(isCopied ? "Copied." : "The browser refused. Select the report and copy it.")
  }

  return (
    <details className="model-section">
      <summary>Test this machine</summary>
      <p className="muted">
        {isOnGpu
          ? `Checks and times ${selection.title} on this GPU. Nothing is sent anywhere: copy the result into a bug report.`
          : gpu.obstacle
            ? `${gpu.obstacle}, so there is nothing to test.`
            : "Choose a model on the GPU first."}
      </p>
      {report && (
        <dl className="model-facts" aria-label="Test report">
          {report.map(([label, value]) => (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
        </dl>
      )}
      <div className="model-actions">
        {(isOnGpu || test) && (
          <Button onClick={() => (test ? test.abort() : void run())}>{test ? "Stop the test" : "Run the test"}</Button>
        )}
        {report && <Button onClick={() => void copy(report)}>Copy the report</Button>}
        <span className="muted" role="status">
          {note}
        </span>
      </div>
    </details>
  )
}

function failureReport({ adapter = "None" }: GpuSupport, model: string, error: unknown): MachineReport {
  return [
    ["Adapter", adapter],
    ["Model", model],
    ["Failure", messageOf(error)],
    ["Browser", navigator.userAgent],
  ]
}
