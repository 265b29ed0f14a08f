import { useState, type ReactNode } from "react"
import { answerAt, rankingsOf, wholeLogProb, type Capture, type CellRun } from "../../../engine/run/index.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { downloadPage, downloadTrace } from "../export/downloads.ts"
import { Captures, Counts, Probability } from "../output/counts.tsx"
import { Ranking } from "../output/value.tsx"
import { useScoring } from "../transcript/use-scoring.tsx"

const MAX_RANKINGS = 20

/** What a run cost and what it captured, and the ways to take it along. */
export function Details({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const contextLength = useModels(({ status, selection }) =>
    status.phase === "ready" && selection?.name === run.model ? status.contextLength : undefined,
  )
  return (
    <div className="inspector-drawer" role="group" aria-label="Details">
      {run.nodes.length > 0 && <Counts run={run} contextLength={contextLength} />}
      <ScorableCaptures key={run.id} run={run} />
      {rankingsOf(run)
        .slice(0, MAX_RANKINGS)
        .map((ranking, index) => (
          <Ranking key={index} ranking={ranking} />
        ))}
      <div className="inspector-actions">
        <span className="muted">{run.model === undefined ? `Seed ${run.seed}` : `${run.model}, seed ${run.seed}`}</span>
        <Button size="small" icon="download" onClick={() => void downloadTrace(run)}>
          Trace as JSON
        </Button>
        <Button size="small" icon="download" onClick={() => void downloadPage(cellId)}>
          Page as HTML
        </Button>
      </div>
    </div>
  )
}

/** Forced tokens have no score in the trace, so the probability of a capture that has some takes the model. */
function ScorableCaptures({ run }: { run: CellRun }): ReactNode {
  const [logProbs, setLogProbs] = useState<ReadonlyMap<Capture["span"], number>>(new Map())
  const [asked, setAsked] = useState<Capture["span"]>()
  const { start, stop, isRunning, problem } = useScoring(run)

  function scoreWhole({ node, span, model }: Capture): void {
    setAsked(span)
    start(model, async (score) => {
      const logProb = await wholeLogProb(answerAt(run, node, span!), score)
      setLogProbs((known) => new Map(known).set(span, logProb))
    })
  }

  function unscored(capture: Capture): ReactNode {
    const logProb = logProbs.get(capture.span)
    if (logProb !== undefined) return <Probability logProb={logProb} />
    const isAsked = isRunning && asked === capture.span
    return (
      <Button
        size="small"
        title="Some of its tokens were not scored. The model can score all of its text."
        aria-label={`${isAsked ? "Stop scoring" : "Score"} ${capture.name}`}
        onClick={() => (isAsked ? stop() : scoreWhole(capture))}
      >
        {isAsked ? "Stop" : "Score"}
      </Button>
    )
  }

  return (
    <>
      <Captures run={run} unscored={unscored} />
      {problem}
    </>
  )
}
