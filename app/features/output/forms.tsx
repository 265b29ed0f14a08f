import { useState, type FormEvent, type ReactNode } from "react"
import type { CellRun, InputOutput } from "../../../engine/notebook/cell-run.ts"
import { answerAsk } from "../../stores/workspace/asks.ts"
import { setInput } from "../../stores/workspace/ledger.ts"
import { runCell } from "../../stores/workspace/queue.ts"
import { useRuns } from "../../stores/workspace/store.ts"
import { Button } from "../../ui/button.tsx"

/** A field for each `input` that the run read. Enter runs the cell again. */
export function InputFields({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const read = run.outputs.filter((output) => output.type === "input")
  // A run that has just begun has read nothing yet. The fields stay, and so does the focus in them.
  const previous = useRuns((runs) => runs.previous[cellId])
  const kept =
    read.length === 0 && run.status === "running" ? previous?.outputs.filter((output) => output.type === "input") : read
  const inputs = [...new Map(kept?.map((input) => [input.name, input])).values()]
  if (inputs.length === 0) return null

  function onSubmit(event: FormEvent): void {
    event.preventDefault()
    void runCell(cellId)
  }

  return (
    <form className="output-inputs" onSubmit={onSubmit}>
      {inputs.map((input) => (
        <InputField key={input.name} input={input} />
      ))}
      <Button type="submit" icon="play">
        Run with {inputs.length === 1 ? "this" : "these"}
      </Button>
    </form>
  )
}

function InputField({ input: { name, kind, value: used } }: { input: InputOutput }): ReactNode {
  const value = useRuns(({ inputs }) => (Object.hasOwn(inputs, name) ? inputs[name] : used))
  if (kind === "boolean") {
    return (
      <label className="output-checkbox">
        <input
          type="checkbox"
          checked={value === true || value === "true"}
          onChange={(event) => setInput(name, event.target.checked)}
        />
        {name}
      </label>
    )
  }
  return (
    <label className="field" data-kind={kind}>
      {name}
      <textarea
        className="input"
        rows={1}
        inputMode={kind === "number" ? "decimal" : undefined}
        spellCheck={false}
        value={String(value ?? "")}
        onChange={(event) => setInput(name, event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.nativeEvent.isComposing) return
          event.stopPropagation()
          if (event.shiftKey) return
          event.preventDefault()
          event.currentTarget.form?.requestSubmit()
        }}
      />
    </label>
  )
}

/** What `ask` waits on. */
export function AskForm({ runId, label }: { runId: string; label: string }): ReactNode {
  const [text, setText] = useState("")
  return (
    <form
      className="output-inputs"
      onSubmit={(event) => {
        event.preventDefault()
        answerAsk(runId, text)
      }}
    >
      <label className="field">
        {label || "Your reply"}
        <input
          className="input"
          autoFocus
          autoComplete="off"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <Button type="submit" variant="primary">
        Send
      </Button>
    </form>
  )
}
