import "../transcript/inspector.css"
import "../output/drawers.css"
import { useMemo, useState, type FormEvent, type ReactNode } from "react"
import { countsOf, groupingsOf, groupRuns, outputsOf, type CellRun, type RunGroup } from "../../../engine/run/index.ts"
import { useWorkspaceCell, workspace } from "../../stores/workspace/workspace.ts"
import { Bar } from "../../ui/bar.tsx"
import { Button } from "../../ui/button.tsx"
import { clip, formatCount, formatPercent } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { RunView } from "../output/run-view.tsx"
import type { View } from "../transcript/view.ts"
import { focusOutput } from "./focus-output.ts"
import { RunAbove } from "./run-above.tsx"

const NO_RUNS: CellRun[] = []
const MAX_SAMPLES = 100

interface SamplesProps {
  cellId: string
  run: CellRun
  view: View
}

/** Runs the cell many times with different seeds, and counts the answers. */
export function SamplesDrawer({ cellId, run, view }: SamplesProps): ReactNode {
  const { runs: samples = NO_RUNS, wanted } = useWorkspaceCell(cellId)?.samples ?? {}
  // The samples are of the cell as it is now, whose captures may not be those of its last run.
  const names = useMemo(
    () => [...new Set((samples.length > 0 ? samples : [run]).flatMap(groupingsOf).map(({ name }) => name))],
    [run, samples],
  )
  // Null stands for the whole answer.
  const [chosen, setChosen] = useState<string | null>()
  const capture = chosen === null ? undefined : (names.find((name) => name === chosen) ?? names[0])
  const { answers, errors } = useMemo(() => groupRuns(samples, capture), [samples, capture])
  const answered = answers.reduce((sum, { runs }) => sum + runs.length, 0)
  const cached = useMemo(() => samples.reduce((sum, sample) => sum + countsOf(sample).cached, 0), [samples])
  const [options, setOptions] = useState({ count: 10, temperature: 1 })

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    if (wanted) return workspace.trials.stopSampling(cellId)
    const form = new FormData(event.currentTarget)
    const next = { count: Number(form.get("count")), temperature: Number(form.get("temperature")) }
    setOptions(next)
    void workspace.trials.sample(cellId, next)
  }

  return (
    <div className="inspector-drawer" role="group" aria-label="Run N times">
      <form className="inspector-form" onSubmit={onSubmit}>
        <label className="field">
          Runs
          <input
            className="input"
            name="count"
            type="number"
            required
            min={2}
            max={MAX_SAMPLES}
            defaultValue={options.count}
          />
        </label>
        <label className="field">
          Temperature
          <input
            className="input"
            name="temperature"
            type="number"
            required
            min={0}
            max={5}
            step="any"
            defaultValue={options.temperature}
          />
        </label>
        {names.length > 0 && (
          <label className="field">
            Group by
            <select
              className="input"
              value={capture === undefined ? -1 : names.indexOf(capture)}
              onChange={(event) => setChosen(names[Number(event.target.value)] ?? null)}
            >
              {names.map((name, index) => (
                <option key={name} value={index}>
                  {name}
                </option>
              ))}
              <option value={-1}>The whole answer</option>
            </select>
          </label>
        )}
        <Button type="submit" icon={wanted ? "stop" : "play"}>
          {wanted ? "Stop sampling" : "Sample"}
        </Button>
      </form>
      {answers.length > 0 && (
        <ul className="inspector-groups" aria-label="Answers">
          {answers.map((group) => (
            <Group key={group.text} {...group} cellId={cellId} total={answered} view={view} />
          ))}
        </ul>
      )}
      {errors.length > 0 && (
        <ul className="inspector-groups" aria-label="Errors" data-tone="danger">
          {errors.map((group) => (
            <Group key={group.text} {...group} cellId={cellId} view={view} />
          ))}
        </ul>
      )}
      {outputsOf(samples.at(-1), "error")[0]?.code === "unknown-variable" && (
        <RunAbove cellId={cellId} onDone={() => void workspace.trials.sample(cellId, options)}>
          Run the cells above, then sample
        </RunAbove>
      )}
      <p className="inspector-hint" role="status">
        {wanted
          ? `Run ${samples.length + 1} of ${wanted}…`
          : samples.length > 0
            ? `${formatCount(samples.length, "run")}, ${formatCount(answers.length, "different answer")}${answered < samples.length ? `, ${samples.length - answered} failed` : ""}. ${formatCount(cached, "token")} of prompt came from the cache.`
            : "Each run has a seed of its own. A span that sets its own temperature or seed keeps it."}
      </p>
    </div>
  )
}

interface GroupProps extends RunGroup {
  cellId: string
  /** How many runs gave an answer. An error has no share of them. */
  total?: number
  view: View
}

function Group({ cellId, text, runs, total, view }: GroupProps): ReactNode {
  const [open, setOpen] = useState(false)
  const [first] = runs
  return (
    <li>
      <button type="button" className="inspector-group" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? "chevron-down" : "chevron-right"} size={12} />
        <code>{text === "" ? "(empty)" : clip(text, 240)}</code>
        <span>{total && <Bar share={runs.length / total} />}</span>
        <strong>{runs.length}×</strong>
        <span className="muted">{total ? formatPercent(runs.length / total).replace(".0", "") : "failed"}</span>
      </button>
      {open && (
        <div className="inspector-sample">
          <RunView run={first} view={view} />
          <div className="inspector-actions">
            <span className="muted">Seed {first.seed}</span>
            <Button
              size="small"
              disabled={first.status !== "done"}
              onClick={(event) => {
                focusOutput(event.currentTarget)
                workspace.trials.keepSample(cellId, first)
              }}
            >
              Keep this run
            </Button>
          </div>
        </div>
      )}
    </li>
  )
}
