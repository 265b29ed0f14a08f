import { Fragment, lazy, useMemo, useState, type ReactNode } from "react"
import type { Grid } from "../../../engine/evaluation/index.ts"
import {
  isWaiting,
  outputsOf,
  threadsOf,
  type CellRun,
  type Output,
  type OutputOf,
  type Thread,
} from "../../../engine/run/index.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { DataTable } from "../../ui/data-table.tsx"
import { clip, formatCount } from "../../ui/format.ts"
import { Later } from "../../ui/later.tsx"
import { IndexView, RetrievalView } from "../search/documents-view.tsx"
import { SearchView } from "../search/search-view.tsx"
import { Transcript, type Showing } from "../transcript/transcript.tsx"
import type { View } from "../transcript/view.ts"
import { AskForm } from "./ask-form.tsx"
import { Printed, Value } from "./value.tsx"

const GrammarTrialView = lazy(async () => ({ default: (await import("./grammar-trial.tsx")).GrammarTrialView }))

type RunItem = { key: string; after: number } & ({ thread: Thread } | { logs: OutputOf<"log">[] } | { output: Output })

interface RunViewProps extends Showing {
  /** Takes the answer to the run's oldest open question. */
  onAnswer?: (runId: string, answer: string) => unknown
  /** Draws an evaluation, given its place among the run's. */
  renderGrid?: (grid: Grid, index: number) => ReactNode
}

/** How many transcripts are drawn at first, and how many more at each request. */
const THREADS_AT_ONCE = 8

/** A run's transcripts and other outputs, in the order in which they began. */
export function RunView(showing: RunViewProps): ReactNode {
  const { run, view, inert, onAnswer, renderGrid } = showing
  const [extra, setExtra] = useState(0)
  const threads = useMemo(() => threadsOf(run), [run])

  // Where a cell ends by naming its states, the others were its scratch work.
  const endsWithStates =
    run.status === "done" && run.outputs.some(({ type, after }) => type === "state" && after === run.nodes.length)
  const main = endsWithStates ? threads.filter(({ named }) => named).length : threads.length
  const limit = inert ? threads.length : Math.min(main, THREADS_AT_ONCE) + extra
  const shown = threads.filter(({ live }, index) => index < limit || live)
  const left = threads.length - shown.length

  return (
    <div className="output-items">
      {itemsOf(run, shown, view).map((item) => {
        if ("thread" in item) return <Transcript key={item.key} thread={item.thread} {...showing} />
        if ("logs" in item) return <Logs key={item.key} logs={item.logs} />
        if (item.output.type === "evaluation") {
          const index = outputsOf(run, "evaluation").indexOf(item.output)
          return <Fragment key={item.key}>{renderGrid?.(item.output.grid, index)}</Fragment>
        }
        return <OutputView key={item.key} run={run} output={item.output} inert={inert} onAnswer={onAnswer} />
      })}
      {run.progress && (
        <label className="output-progress">
          {clip(run.progress.label, 100)} <progress value={run.progress.share} /> {Math.round(100 * run.progress.share)}
          %
        </label>
      )}
      {left > 0 && (
        <Button
          className="output-more"
          variant="quiet"
          size="small"
          icon="plus"
          onClick={() => setExtra(extra + THREADS_AT_ONCE)}
        >
          {formatCount(left, shown.length < main ? "more state" : "other state")}
        </Button>
      )}
      {run.status === "stopped" && !isWaiting(run) && !run.outputs.some(({ type }) => type === "error") && (
        <p className="output-remark">{run.unfinished ? "It had come this far when it was saved." : "Stopped."}</p>
      )}
    </div>
  )
}

function itemsOf(run: CellRun, threads: Thread[], { raw }: View): RunItem[] {
  const inTranscripts = new Set<object>(
    raw ? [] : threads.flatMap(({ searches }) => [...(searches?.values() ?? [])].flat()),
  )
  const placed: RunItem[] = [
    ...run.outputs.map((output, index) => ({
      key: `${output.type} ${index}`,
      after: isLast(output) ? Infinity : output.after,
      output,
    })),
    ...threads.map((thread) => ({ key: thread.key, after: thread.after, thread })),
  ].sort((a, b) => a.after - b.after || 0)

  const items: RunItem[] = []
  for (const item of placed) {
    const output = "output" in item ? item.output : undefined
    const last = items.at(-1)
    if (output?.type === "state" || output?.type === "input" || (output && inTranscripts.has(output))) continue
    if (output?.type !== "log" || output.table) items.push(item)
    else if (last && "logs" in last) last.logs.push(output)
    else items.push({ key: item.key, after: item.after, logs: [output] })
  }
  return items
}

function isLast(output: Output): boolean {
  return output.type === "value" || output.type === "error" || (output.type === "ask" && output.answer === undefined)
}

function OutputView({
  run,
  output,
  inert,
  onAnswer,
}: Pick<RunViewProps, "run" | "inert" | "onAnswer"> & { output: Output }): ReactNode {
  switch (output.type) {
    case "value":
      if (!output.grammar || inert) return <Value output={output} />
      return (
        <Later what="The grammar">
          <GrammarTrialView grammar={output.grammar} />
        </Later>
      )
    case "log":
      return output.table && <DataTable table={output.table} label="Log" />
    case "error":
      return output.code === "aborted" ? (
        <p className="output-remark">Stopped.</p>
      ) : (
        <Failure error={output} source={run.source} />
      )
    case "search":
      return <SearchView {...output} />
    case "index":
      return <IndexView output={output} />
    case "retrieval":
      return <RetrievalView output={output} />
    case "ask":
      if (output.answer === undefined) {
        const isLive = run.status === "running"
        return (
          onAnswer &&
          isWaiting(run) && (
            <AskForm label={output.label} isLive={isLive} onAnswer={(answer) => onAnswer(run.id, answer)} />
          )
        )
      }
      // An answer that went into the conversation is there to be read already.
      if (run.nodes.some(({ segment }) => segment.kind === "append" && segment.text.includes(output.answer!)))
        return null
      return (
        <p className="output-remark">
          {output.label} <code>{output.answer}</code>
        </p>
      )
    default:
      return null
  }
}

function Logs({ logs }: { logs: OutputOf<"log">[] }): ReactNode {
  // Lines of one level share an element, so a thousand of them cost no more than their text.
  const runs: { level: OutputOf<"log">["level"]; text: string }[] = []
  for (const { level, text } of logs) {
    if (runs.at(-1)?.level === level) runs[runs.length - 1].text += `\n${text}`
    else runs.push({ level, text })
  }
  return (
    <Printed className="output-logs" label="Log" text={logs.map(({ text }) => text).join("\n")}>
      {runs.map(({ level, text }, index) => (
        <span key={index} data-level={level}>
          {text}
        </span>
      ))}
    </Printed>
  )
}

function Failure({ error: { name, message, line }, source }: { error: OutputOf<"error">; source: string }): ReactNode {
  const code = line === undefined ? undefined : source.split(/\r?\n/)[line - 1]
  return (
    <div className="output-error">
      <Alert tone="danger">
        <p>
          {name !== "EspalierError" && <strong>{name}: </strong>}
          {message}
        </p>
        {code !== undefined && (
          <p className="output-error-line">
            <span>Line {line}</span> <code>{code.trim()}</code>
          </p>
        )}
      </Alert>
    </div>
  )
}
