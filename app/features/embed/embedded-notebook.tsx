import "../editor/editor.css"
import "../export/recorded-cell.css"
import "../output/output.css"
import "./embed.css"
import { lazy, useMemo, useState, type ReactNode } from "react"
import { ownTokensOf, type CellRun } from "../../../engine/run/index.ts"
import type { Contents } from "../../stores/notebook/contents.ts"
import { Alert } from "../../ui/alert.tsx"
import { Later } from "../../ui/later.tsx"
import { RecordedCell } from "../export/recorded-cell.tsx"
import { RunBar } from "../inspector/run-bar.tsx"
import { RunView } from "../output/run-view.tsx"
import { DEFAULT_VIEW, slowestMsOf } from "../transcript/view.ts"

const Report = lazy(async () => ({ default: (await import("../evaluation/report.tsx")).Report }))

interface EmbeddedNotebookProps {
  contents: Contents
  /** The one cell to show, from 1. */
  only?: number
  /** Opens the notebook in the app. */
  address: string
}

export function EmbeddedNotebook({ contents, only, address }: EmbeddedNotebookProps): ReactNode {
  const { notebook, outputs, problem } = contents
  const chosen = only && notebook.cells[only - 1]
  return (
    <main className="embed">
      <header>
        <h1>{notebook.title || "A recorded run"}</h1>
        <a href={address} target="_blank" rel="noopener">
          Open in Espalier
        </a>
      </header>
      {problem && <Alert tone="warning">{problem}</Alert>}
      {(chosen ? [chosen] : notebook.cells).map((cell) => {
        const run = outputs?.runs[cell.id]
        return (
          <RecordedCell key={cell.id} cell={cell} run={run} stale={outputs?.stale?.[cell.id]}>
            {run && <InspectableRun run={run} />}
          </RecordedCell>
        )
      })}
    </main>
  )
}

function InspectableRun({ run }: { run: CellRun }): ReactNode {
  const [chosen, setChosen] = useState(DEFAULT_VIEW)
  const view = useMemo(() => ({ ...chosen, slowestMs: slowestMsOf(ownTokensOf(run)) }), [chosen, run])
  return (
    <>
      <RunView
        run={run}
        view={view}
        renderGrid={(grid) => (
          <Later>
            <Report grid={grid} isRunning={false} actions={null} renderTrace={() => null} />
          </Later>
        )}
        readOnly
      />
      {run.nodes.length > 0 && <RunBar run={run} view={view} onView={setChosen} />}
    </>
  )
}
