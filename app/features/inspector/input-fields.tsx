import type { FormEvent, ReactNode } from "react"
import { fieldValue, outputsOf, type CellRun, type InputValue, type OutputOf } from "../../../engine/run/index.ts"
import { useWorkspace, workspace } from "../../stores/workspace/workspace.ts"
import { Button } from "../../ui/button.tsx"

/** A field for each `input` that the run read. Enter runs the cell again, and Shift+Enter breaks the line. */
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
      {inputs.map((input) => (
        <DefaultValue key={input.name} input={input} />
      ))}
    </form>
  )
}

/** Shown where what was typed hides the default in the code. */
function DefaultValue({ input }: { input: OutputOf<"input"> }): ReactNode {
  const { name, fallback } = input
  const value = useWorkspace(({ inputs }) => fieldValue(input, inputs))
  if (fallback === undefined || String(value) === String(fallback)) return null
  return (
    <p className="output-default">
      <span>
        The code's default for {name} is <code title={String(fallback)}>{String(fallback) || '""'}</code>
      </span>
      <Button
        variant="quiet"
        size="small"
        aria-label={`Reset ${name}`}
        onClick={({ currentTarget }) => {
          currentTarget.form?.querySelector<HTMLElement>(`[data-input="${CSS.escape(name)}"]`)?.focus()
          workspace.setInput(name, undefined)
        }}
      >
        Reset
      </Button>
    </p>
  )
}

function InputField({ input }: { input: OutputOf<"input"> }): ReactNode {
  const { name, kind } = input
  const value = useWorkspace(({ inputs }) => fieldValue(input, inputs))
  // A value that equals the default is no choice of the person's, so a later default takes its place.
  const set = (next: InputValue): void =>
    workspace.setInput(name, input.fallback !== undefined && String(next) === String(input.fallback) ? undefined : next)
  if (kind === "boolean") {
    return (
      <label className="output-checkbox">
        <input
          type="checkbox"
          data-input={name}
          checked={value === true || value === "true"}
          onChange={(event) => set(event.target.checked)}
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
        data-input={name}
        rows={1}
        inputMode={kind === "number" ? "decimal" : undefined}
        data-own-keys="Shift+Enter"
        value={String(value ?? "")}
        onChange={(event) => set(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return
          event.preventDefault()
          event.currentTarget.form?.requestSubmit()
        }}
      />
    </label>
  )
}
