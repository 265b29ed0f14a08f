import type { FormEvent, ReactNode } from "react"
import { outputsOf, type CellRun, type OutputOf } from "../../../engine/run/index.ts"
import { useWorkspace, workspace } from "../../stores/workspace/workspace.ts"
import { Button } from "../../ui/button.tsx"

/** A field for each `input` that the run read. Enter runs the cell again. */
export function InputFields({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const inputs = [...new Map(outputsOf(run, "input").map((input) => [input.name, input])).values()]
  if (inputs.length === 0) return null

  function onSubmit(event: FormEvent): void {
    event.preventDefault()
    void workspace.runCells([cellId])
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

function InputField({ input: { name, kind, value: used } }: { input: OutputOf<"input"> }): ReactNode {
  const value = useWorkspace(({ inputs }) => (Object.hasOwn(inputs, name) ? inputs[name] : used))
  if (kind === "boolean") {
    return (
      <label className="output-checkbox">
        <input
          type="checkbox"
          checked={value === true || value === "true"}
          onChange={(event) => workspace.setInput(name, event.target.checked)}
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
        onChange={(event) => workspace.setInput(name, event.target.value)}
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
