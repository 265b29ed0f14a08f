import "./notebook.css"
import { useEffect, type ReactNode } from "react"
import type { CellKind } from "../../../engine/notebook/index.ts"
import { MAX_TITLE_LENGTH, nameOf } from "../../stores/notebook/contents.ts"
import { blankCell, insertCell, setTitle, useNotebook } from "../../stores/notebook/store.ts"
import { useWorkspace } from "../../stores/workspace/workspace.ts"
import { Button } from "../../ui/button.tsx"
import { LANGUAGES } from "../editor/languages/index.ts"
import { CellView } from "./cell-view.tsx"

export function NotebookView(): ReactNode {
  const cells = useNotebook((state) => state.notebook.cells)
  const readOnly = useNotebook((state) => state.readOnly)
  const busy = useWorkspace((state) => state.busy)
  return (
    <>
      <Title />
      <div data-busy={busy || undefined}>
        {cells.map((cell, index) => (
          <CellView key={cell.id} cell={cell} index={index} />
        ))}
      </div>
      {!readOnly && (
        <div className="notebook-add">
          {Object.entries(LANGUAGES).map(([kind, { label }]) => (
            <Button
              key={kind}
              variant="quiet"
              icon="plus"
              aria-label={`Add ${label} cell`}
              onClick={() => insertCell(cells.length, blankCell(kind as CellKind), { editing: true })}
            >
              {label}
            </Button>
          ))}
        </div>
      )}
    </>
  )
}

function Title(): ReactNode {
  const title = useNotebook((state) => state.notebook.title)
  const readOnly = useNotebook((state) => state.readOnly)
  useEffect(() => {
    document.title = title ? `${title} · Espalier` : "Espalier"
  }, [title])
  return (
    <div className="notebook-title">
      <h1 className="visually-hidden">{nameOf({ title })}</h1>
      <input
        aria-label="Notebook title"
        placeholder="Untitled"
        value={title}
        maxLength={MAX_TITLE_LENGTH}
        readOnly={readOnly}
        onChange={(event) => setTitle(event.target.value)}
      />
    </div>
  )
}
