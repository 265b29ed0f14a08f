import { memo, useEffect, useState, type FocusEvent, type ReactNode } from "react"
import type { Cell } from "../../../engine/notebook/index.ts"
import type { OutputOf } from "../../../engine/run/index.ts"
import type { WorkspaceCell } from "../../../engine/workspace/index.ts"
import { selectCell, updateCell, useNotebook } from "../../stores/notebook/store.ts"
import { useWorkspaceCell } from "../../stores/workspace/workspace.ts"
import { Boundary } from "../../ui/boundary.tsx"
import { afterClick } from "../../ui/pointer.ts"
import { CodeField } from "../editor/code-field.tsx"
import { LANGUAGES } from "../editor/languages/index.ts"
import { CellOutput } from "../inspector/cell-output.tsx"
import { Markdown } from "../markdown/markdown.tsx"
import { CellToolbar, RunButton } from "./cell-controls.tsx"
import { failureOf, statusOf } from "./cell-status.ts"
import { entryCaret, selectNeighbour } from "./focus.ts"

interface CellProps {
  cell: Cell
  index: number
}

export const CellView = memo(function CellView({ cell, index }: CellProps): ReactNode {
  const selected = useNotebook((state) => state.selectedId === cell.id)
  const editing = useNotebook((state) => state.selectedId === cell.id && state.editing)
  // The cell's one subscription to the workspace: each is asked at every change of any cell.
  const withRuns: WorkspaceCell = useWorkspaceCell(cell.id) ?? cell
  const status = statusOf(withRuns)
  const label = `${LANGUAGES[cell.kind].label} cell ${index + 1}`

  function onFocus({ target }: FocusEvent): void {
    // The field reports its own focus, and the toolbar leaves a cell open for editing.
    if (!target.closest(".code, .cell-toolbar")) selectCell(cell.id)
  }

  return (
    <div
      className="cell"
      role="group"
      aria-label={label}
      tabIndex={selected ? 0 : -1}
      data-cell={cell.id}
      data-kind={cell.kind}
      data-status={status}
      data-selected={selected || undefined}
      data-editing={editing || undefined}
      onFocus={onFocus}
    >
      {cell.kind !== "markdown" && <RunButton cellId={cell.id} status={status} />}
      {selected && <CellToolbar cell={cell} editing={editing} />}
      {cell.kind === "markdown" ? (
        <MarkdownBody cell={cell} label={label} editing={editing} />
      ) : (
        <>
          <Source cell={cell} label={label} editing={editing} failure={failureOf(withRuns)} />
          <Result cellId={cell.id} run={withRuns.run} branches={withRuns.branches} stale={status === "stale"} />
        </>
      )}
    </div>
  )
})

interface BodyProps {
  cell: Cell
  label: string
  editing: boolean
  failure?: OutputOf<"error">
}

const Source = memo(function Source({ cell, label, editing, failure }: BodyProps): ReactNode {
  const readOnly = useNotebook((state) => state.readOnly)
  return (
    <div className="cell-source cell-box">
      {cell.kind === "handlebars" && (
        <label className="cell-name">
          Handlebars, named
          <input
            value={cell.name ?? ""}
            readOnly={readOnly}
            autoCapitalize="off"
            onChange={({ target }) => {
              const name = asName(target.value)
              if (target.value !== (name ?? "")) target.value = name ?? ""
              updateCell(cell.id, { name })
            }}
          />
        </label>
      )}
      <CodeField
        cell={cell}
        label={`Source of ${label}`}
        readOnly={readOnly}
        failure={failure}
        editing={editing}
        entry={entryCaret}
        onChange={(source) => updateCell(cell.id, { source })}
        onFocus={() => selectCell(cell.id, { editing: true })}
        onLeave={(direction) => selectNeighbour(direction, { editing: true })}
      />
    </div>
  )
})

/** What is left of typed text as a JavaScript name. */
function asName(text: string): string | undefined {
  return text.replace(/^[^\p{ID_Start}$_]+|[^\p{ID_Continue}$]/gu, "") || undefined
}

function MarkdownBody({ cell, label, editing }: BodyProps): ReactNode {
  // Closing changes its height, which must wait for the click that closed it to land.
  const [open, setOpen] = useState(editing)
  if (editing && !open) setOpen(true)
  useEffect(() => (open && !editing ? afterClick(() => setOpen(false)) : undefined), [open, editing])

  if (open) return <Source cell={cell} label={label} editing={editing} />
  return (
    <div className="cell-source cell-prose" onDoubleClick={() => selectCell(cell.id, { editing: true })}>
      {cell.source.trim() ? <Markdown source={cell.source} /> : <span className="muted">Empty Markdown cell</span>}
    </div>
  )
}

interface ResultProps extends Pick<WorkspaceCell, "run" | "branches"> {
  cellId: string
  stale: boolean
}

const Result = memo(function Result({ cellId, run, branches, stale }: ResultProps): ReactNode {
  if (!run) return null
  return (
    <div className="cell-result">
      {stale && (
        <span
          className="badge cell-stale"
          data-tone="warning"
          title="This cell, one above it, an input or the model has changed since it ran."
        >
          Stale
        </span>
      )}
      <Boundary what="This output" resetKey={run.id}>
        <CellOutput cellId={cellId} run={run} branches={branches} />
      </Boundary>
    </div>
  )
})
