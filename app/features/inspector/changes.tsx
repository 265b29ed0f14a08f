import "../transcript/inspector.css"
import "../output/drawers.css"
import { diffLines, diffWordsWithSpace, type Change } from "diff"
import { useMemo, useState, type ReactNode } from "react"
import { create } from "zustand"
import { messageOf, outputsOf, plainTextOf, readTrace, type CellRun } from "../../../engine/run/index.ts"
import { useWorkspaceCell } from "../../stores/workspace/workspace.ts"
import { readText } from "../../stores/workspace/reader.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { chooseFiles } from "../../ui/files.ts"
import { clip, clipStart } from "../../ui/format.ts"
import { RunView } from "../output/run-view.tsx"
import { Printed } from "../output/value.tsx"
import type { View } from "../transcript/view.ts"
import { firstDifferences } from "./difference.ts"

/** Two texts further apart than this are shown whole, one after the other: the time grows with its square. */
const MAX_EDITS = 600
/** How much unchanged text stays on each side of a change. */
const CONTEXT = 160

/** The trace that each cell is compared with. It stays through later runs, until it is closed. */
const useTraces = create<Record<string, { name: string; run: CellRun } | undefined>>(() => ({}))

/** The run against the one before it, or against a trace that was saved earlier. */
export function Changes({ cellId, run, view }: { cellId: string; run: CellRun; view: View }): ReactNode {
  const previous = useWorkspaceCell(cellId)?.previous
  const opened = useTraces((traces) => traces[cellId])
  const setOpened = (trace: typeof opened): void => useTraces.setState({ [cellId]: trace })
  const [problem, setProblem] = useState<string>()
  const base = opened ?? (previous && { name: "the previous run", run: previous })

  async function open(): Promise<void> {
    const [file] = await chooseFiles({ accept: ".json,application/json" })
    if (!file) return
    try {
      setOpened({ name: file.name, run: await readTrace(file, readText) })
      setProblem(undefined)
    } catch (error) {
      setProblem(messageOf(error))
    }
  }

  return (
    <div className="inspector-drawer" role="group" aria-label="Changes">
      <div className="inspector-actions">
        <span>{base ? `Since ${base.name}` : "Run the cell again, and what changed will show here."}</span>
        {opened && (
          <IconButton
            size="small"
            icon="close"
            label="Compare with the previous run"
            onClick={() => setOpened(undefined)}
          />
        )}
        <Button size="small" icon="upload" onClick={() => void open()}>
          Compare with a trace…
        </Button>
      </div>
      {problem && <Alert tone="danger">{problem}</Alert>}
      {base && <Comparison key={base.run.id} before={base.run} after={run} view={view} />}
    </div>
  )
}

function Comparison({ before, after, view }: { before: CellRun; after: CellRun; view: View }): ReactNode {
  const [whole, setWhole] = useState(false)
  const differences = useMemo(() => firstDifferences(after, before), [before, after])
  const [old, now] = useMemo(() => [plainTextOf(before), plainTextOf(after)], [before, after])
  const [oldInputs, inputs] = [before, after].map((run) =>
    outputsOf(run, "input")
      .map(({ name, value }) => `${name}: ${value ?? ""}`)
      .join("\n"),
  )
  return (
    <>
      {before.model !== after.model && (
        <Diff label="Model" before={before.model ?? ""} after={after.model ?? ""} by={diffLines} />
      )}
      {before.source !== after.source && (
        <Diff label="Code" before={before.source} after={after.source} by={diffWordsWithSpace} />
      )}
      {old.earlier !== now.earlier && (
        <Diff label="Prompt from above" before={old.earlier} after={now.earlier} by={diffWordsWithSpace} />
      )}
      {oldInputs !== inputs && <Diff label="Inputs" before={oldInputs} after={inputs} by={diffWordsWithSpace} />}
      {old.own === now.own ? (
        <p className="inspector-hint">The output is the same.</p>
      ) : (
        <Diff label="Output" before={old.own} after={now.own} by={diffWordsWithSpace} />
      )}
      <Button
        className="output-more"
        variant="quiet"
        size="small"
        icon={whole ? "chevron-down" : "chevron-right"}
        aria-expanded={whole}
        onClick={() => setWhole(!whole)}
      >
        Inspect that run
      </Button>
      {whole && <RunView run={before} view={view} differences={differences} />}
    </>
  )
}

interface DiffProps {
  label: string
  before: string
  after: string
  by: (before: string, after: string, options: { maxEditLength: number }) => Change[] | undefined
}

function Diff({ label, before, after, by }: DiffProps): ReactNode {
  const hunks = useMemo(() => {
    const changes = by(before, after, { maxEditLength: MAX_EDITS })
    return changes ? hunksOf(changes) : [{ same: "", removed: `${before}\n`, added: after }]
  }, [before, after, by])
  return (
    <div className="inspector-diff">
      <span>{label}</span>
      <Printed className="" label={`Changes to the ${label.toLowerCase()}`} text={before + after}>
        {hunks.map(({ same, removed, added }, index) => (
          <span key={index}>
            {same.length > 3 * CONTEXT ? `${clip(same, CONTEXT)}\n${clipStart(same, CONTEXT)}` : same}
            {removed && <del>{removed}</del>}
            {added && <ins>{added}</ins>}
          </span>
        ))}
      </Printed>
    </div>
  )
}

/** Joins changes that only a space divides, so that a rewritten phrase reads as one. */
function hunksOf(changes: Change[]): { same: string; removed: string; added: string }[] {
  const hunks = [{ same: "", removed: "", added: "" }]
  changes.forEach(({ value, added, removed }, index) => {
    const hunk = hunks[hunks.length - 1]
    const bridges = value === " " && index > 0 && index < changes.length - 1 && hunk.added && hunk.removed
    if (!added && !removed && !bridges) return void hunks.push({ same: value, removed: "", added: "" })
    if (!added) hunk.removed += value
    if (!removed) hunk.added += value
  })
  return hunks
}
