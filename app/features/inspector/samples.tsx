import "../transcript/inspector.css"
import "./drawers.css"
import { useEffect, useMemo, useRef, useState, type FormEvent, type ReactNode } from "react"
import { messageOf } from "../../../engine/errors.ts"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { RunView } from "../output/run-view.tsx"
import { tallyOf } from "../output/tally.ts"
import { Bar } from "../output/value.tsx"
import { discardRun, keepRun } from "../../stores/workspace/ledger.ts"
import { runAside } from "../../stores/workspace/queue.ts"
import type { View } from "../transcript/view.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { clip, formatCount, formatPercent } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { rewriting } from "./replay.ts"
import { focusOutput } from "./focus-output.ts"
import { groupAnswers, groupingsOf } from "./outcome.ts"

const MAX_SAMPLES = 100

interface SamplesProps {
  cellId: string
  run: CellRun
  view: View
}

/** Runs the cell many times with different seeds, and counts the answers. */
export function Samples({ cellId, run, view }: SamplesProps): ReactNode {
  const { samples, wanted, problem, start, stop, keep } = useSampling(cellId, run)
  const names = useMemo(
    () => [...new Set([run, ...samples].flatMap(groupingsOf).map(({ name }) => name))],
    [run, samples],
  )
  const [capture, setCapture] = useState<string | undefined>(names[0])
  const groups = useMemo(() => groupAnswers(samples, capture), [samples, capture])
  const cached = useMemo(() => samples.reduce((sum, sample) => sum + tallyOf(sample).cached, 0), [samples])

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    if (wanted) stop()
    else void start(Number(form.get("count")), Number(form.get("temperature")))
  }

  return (
    <div className="inspector-drawer" role="group" aria-label="Run N times">
      <form className="inspector-form" onSubmit={onSubmit}>
        <label className="field">
          Runs
          <input className="input" name="count" type="number" required min={2} max={MAX_SAMPLES} defaultValue={10} />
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
            defaultValue={1}
          />
        </label>
        {names.length > 0 && (
          <label className="field">
            Group by
            <select
              className="input"
              value={capture === undefined ? -1 : names.indexOf(capture)}
              onChange={(event) => setCapture(names[Number(event.target.value)])}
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
      {problem && <Alert tone="warning">{problem}</Alert>}
      {groups.length > 0 && (
        <ul className="inspector-groups" aria-label="Answers">
          {groups.map((group) => (
            <Group key={group.answer} {...group} total={samples.length} view={view} onKeep={keep} />
          ))}
        </ul>
      )}
      <p className="inspector-hint" role="status">
        {wanted
          ? `Run ${samples.length + 1} of ${wanted}…`
          : samples.length > 0
            ? `${formatCount(samples.length, "run")}, ${formatCount(groups.length, "different answer")}. ${formatCount(cached, "token")} of prompt came from the cache.`
            : "Each run has a seed of its own. A span that sets its own temperature or seed keeps it."}
      </p>
    </div>
  )
}

interface GroupProps {
  answer: string
  runs: CellRun[]
  total: number
  view: View
  onKeep: (run: CellRun) => void
}

function Group({ answer, runs, total, view, onKeep }: GroupProps): ReactNode {
  const [open, setOpen] = useState(false)
  const [first] = runs
  return (
    <li>
      <button type="button" className="inspector-group" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? "chevron-down" : "chevron-right"} size={12} />
        <code>{answer === "" ? "(empty)" : clip(answer, 240)}</code>
        <span>
          <Bar share={runs.length / total} />
        </span>
        <strong>{runs.length}×</strong>
        <span className="muted">{formatPercent(runs.length / total).replace(".0", "")}</span>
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
                onKeep(first)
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

interface Sampling {
  samples: CellRun[]
  /** How many there are to be, while they are being made. */
  wanted?: number
  problem?: string
  start: (count: number, temperature: number) => Promise<void>
  stop: () => void
  keep: (run: CellRun) => void
}

/** The samples live as long as the component, but for one that is kept. */
function useSampling(cellId: string, base: CellRun): Sampling {
  const [state, setState] = useState<Pick<Sampling, "samples" | "wanted" | "problem">>({ samples: [] })
  const held = useRef(new Set<CellRun>())
  const controller = useRef<AbortController>(undefined)

  function release(): void {
    controller.current?.abort()
    for (const run of held.current) discardRun(run)
    held.current.clear()
  }
  useEffect(() => release, [])

  async function start(wanted: number, temperature: number): Promise<void> {
    release()
    const { signal } = (controller.current = new AbortController())
    let problem: string | undefined
    try {
      while (held.current.size < wanted) {
        setState({ samples: [...held.current], wanted })
        const run = await runAside(cellId, {
          replay: base,
          seed: base.seed + 1 + held.current.size,
          wrapRunner: (runner) =>
            rewriting(runner, (request) => ({ ...request, sampling: { ...request.sampling, temperature } })),
          signal,
        })
        if (signal.aborted || run.status === "stopped") {
          discardRun(run)
          break
        }
        held.current.add(run)
        // Without a model, every further run would ask for it again.
        if (run.outputs.some((output) => output.type === "error" && output.code === "model")) break
      }
    } catch (error) {
      if (!signal.aborted) problem = messageOf(error)
    }
    setState({ samples: [...held.current], problem })
  }

  function keep(run: CellRun): void {
    held.current.delete(run)
    keepRun(cellId, run)
  }

  return { ...state, start, stop: () => controller.current?.abort(), keep }
}
