// A notebook and its runs as one HTML file that has no script and can fetch nothing.
import type { ReactNode } from "react"
import { renderToStaticMarkup } from "react-dom/server"
import type { Grid } from "../../../engine/evaluation/index.ts"
import type { Cell } from "../../../engine/notebook/index.ts"
import { countsOf, fieldsOf, type CellRun } from "../../../engine/run/index.ts"
import tableStyles from "../../ui/data-table.css?inline"
import tokenStyles from "../../ui/tokens.css?inline"
import uiStyles from "../../ui/ui.css?inline"
import editorStyles from "../editor/editor.css?inline"
import evaluationStyles from "../evaluation/evaluation.css?inline"
import { StaticReport } from "../evaluation/static-report.tsx"
import markdownStyles from "../markdown/markdown.css?inline"
import { Captures, Counts } from "../output/counts.tsx"
import drawerStyles from "../output/drawers.css?inline"
import outputStyles from "../output/output.css?inline"
import { RunView } from "../output/run-view.tsx"
import searchStyles from "../search/search.css?inline"
import inspectorStyles from "../transcript/inspector.css?inline"
import { Legend } from "../transcript/legend.tsx"
import transcriptStyles from "../transcript/transcript.css?inline"
import { DEFAULT_VIEW } from "../transcript/view.ts"
import cellStyles from "./recorded-cell.css?inline"
import { RecordedCell } from "./recorded-cell.tsx"
import pageStyles from "./standalone.css?inline"

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
const STYLES = [
  tokenStyles,
  uiStyles,
  tableStyles,
  editorStyles,
  markdownStyles,
  searchStyles,
  transcriptStyles,
  outputStyles,
  evaluationStyles,
  inspectorStyles,
  drawerStyles,
  cellStyles,
  pageStyles,
]

export interface PageContent {
  title: string
  cells: Cell[]
  /** By cell id. */
  runs: Record<string, CellRun>
  stale?: Record<string, true>
}

export function standalonePage({ title, cells, runs, stale = {} }: PageContent): string {
  const body = cells.map((cell) => (
    <RecordedCell key={cell.id} cell={cell} run={runs[cell.id]} stale={stale[cell.id]}>
      {runs[cell.id] && <StaticRun run={runs[cell.id]} />}
    </RecordedCell>
  ))
  return pageOf(title, body, "A recording from Espalier. Rest the pointer on a generated token for its probability.")
}

/** Evaluations alone, without the notebook that made them. */
export function reportPage(title: string, grids: Grid[]): string {
  const body = grids.map((grid, index) => (
    <section key={index}>
      <StaticReport grid={grid} />
    </section>
  ))
  return pageOf(title, body, "A report from Espalier.")
}

function pageOf(title: string, body: ReactNode, footer: string): string {
  const page = (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta httpEquiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLES.join("\n") }} />
      </head>
      <body>
        <main>
          <h1>{title}</h1>
          {body}
        </main>
        <footer>{footer}</footer>
      </body>
    </html>
  )
  return `<!doctype html>\n${renderToStaticMarkup(page)}\n`
}

function StaticRun({ run }: { run: CellRun }): ReactNode {
  return (
    <>
      <RunView
        run={{ ...run, ...fieldsOf(run) }}
        view={DEFAULT_VIEW}
        renderGrid={(grid) => <StaticReport grid={grid} />}
        inert
      />
      {run.nodes.length > 0 && <Summary run={run} />}
    </>
  )
}

function Summary({ run }: { run: CellRun }): ReactNode {
  return (
    <>
      <Legend view={DEFAULT_VIEW} counts={countsOf(run)} />
      <details className="standalone-details">
        <summary>
          {run.model ?? "Details"}, seed {run.seed}, {new Date(run.startedAt).toISOString().slice(0, 10)}
        </summary>
        <div className="inspector-drawer">
          <Counts run={run} />
          <Captures run={run} />
        </div>
      </details>
    </>
  )
}
