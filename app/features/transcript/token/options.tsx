import { useEffect, useEffectEvent, useMemo, useState, type ReactNode } from "react"
import type { Ranked } from "../../../../engine/index.ts"
import { answerAt, choiceAt, ranked, requestAfter } from "../../../../engine/run/index.ts"
import type { BranchPoint, CellRun, Span } from "../../../../engine/run/index.ts"
import { useModels } from "../../../stores/models/store.ts"
import { Bar } from "../../../ui/bar.tsx"
import { Button } from "../../../ui/button.tsx"
import { formatCount, formatPercent } from "../../../ui/format.ts"
import { Icon } from "../../../ui/icon.tsx"
import type { Entry } from "../timeline.ts"
import { useScoring } from "../use-scoring.tsx"
import { BranchButton } from "./branch-button.tsx"
import { doubtsAbout } from "./remarks.ts"
import { lengthStyle, TokenText } from "./token-text.tsx"

const SHOWN_AT_FIRST = 12
/** More options than this are scored only at a request. */
const MAX_SCORED_UNASKED = 50

interface OptionsProps {
  run: CellRun
  entry: Entry
  /** Of a `select`. */
  span: Span
  onBranch?: (point: BranchPoint) => void
}

/** Every option of a `select`, to branch to and to score whole. It reads the grammar, so it loads with the matcher. */
export function Options({ run, entry: { node, segment }, span, onBranch }: OptionsProps): ReactNode {
  const choice = useMemo(() => choiceAt(segment, span.from), [segment, span])
  const [ranking, setRanking] = useState<Ranked[]>()
  const [showsAll, setShowsAll] = useState(false)
  const { start, stop, isRunning, problem } = useScoring(run)
  const chosen = segment.text.slice(span.from, span.to)

  function scoreOptions(options: string[]): void {
    start(segment.model, async (score) => {
      setRanking(ranked(options, await score(requestAfter(answerAt(run, node, span).turns, options))))
    })
  }
  const onOpen = useEffectEvent(() => {
    const isCheap =
      choice?.options.length && choice.options.length <= MAX_SCORED_UNASKED && !segment.model && isLoadedHere(run)
    if (isCheap && doubtsAbout(segment, span).length > 0) scoreOptions(choice.options)
  })
  useEffect(() => onOpen(), [])

  if (!choice?.options.length) return null
  const rows: (Pick<Ranked, "option"> & Partial<Ranked>)[] = ranking ?? choice.options.map((option) => ({ option }))
  const shown = showsAll ? rows : rows.filter(({ option }, index) => index < SHOWN_AT_FIRST || option === chosen)
  const best = ranking?.[0].option
  return (
    <section className="inspector-section" aria-label="Options">
      {best !== undefined && best !== chosen && !choice.whole && (
        <p role="status">
          As a whole, <TokenText text={best} /> is the likeliest. <code>{"select(…, { whole: true })"}</code> goes by
          that.
        </p>
      )}
      <table className="output-table inspector-candidates" aria-label="Options">
        <thead>
          <tr>
            <th colSpan={2}>Option</th>
            <th data-number title="The model's probability for all of its text">
              {ranking ? "Model" : <span className="visually-hidden">Model</span>}
            </th>
            <th data-number title="Its share among the options">
              {ranking ? "Share" : <span className="visually-hidden">Share</span>}
            </th>
            <th data-number>
              <span className="visually-hidden">Action</span>
            </th>
          </tr>
        </thead>
        {shown.map(({ option, logProb, probability }) => (
          <tbody key={option} data-chosen={option === chosen || undefined}>
            <tr>
              <th scope="row" style={lengthStyle(option)}>
                {option === "" ? <small>nothing</small> : <TokenText text={option} length={200} />}
                {option === chosen && <Icon name="check" size={13} />}
                {option === chosen && <span className="visually-hidden"> (chosen)</span>}
              </th>
              <td className="inspector-bars">{probability !== undefined && <Bar share={probability} />}</td>
              <td data-number title={logProb?.toFixed(3)}>
                {logProb !== undefined && formatPercent(Math.exp(logProb))}
              </td>
              <td data-number>{probability !== undefined && formatPercent(probability)}</td>
              <td data-number>
                {onBranch && option !== chosen && (
                  <BranchButton
                    label={`Branch to the option ${option}`}
                    onClick={() => onBranch({ node, token: choice.first, candidate: { option, insteadOf: chosen } })}
                  />
                )}
              </td>
            </tr>
          </tbody>
        ))}
      </table>
      {problem}
      <div className="inspector-buttons">
        {shown.length < rows.length && (
          <Button size="small" onClick={() => setShowsAll(true)}>
            Show all {formatCount(rows.length)}
          </Button>
        )}
        {!ranking && (
          <Button
            size="small"
            icon={isRunning ? "stop" : undefined}
            onClick={() => (isRunning ? stop() : scoreOptions(choice.options))}
          >
            {isRunning ? "Stop scoring" : "Score the whole options"}
          </Button>
        )}
      </div>
    </section>
  )
}

/** Whether asking the run's model takes no download and no request. */
function isLoadedHere({ model }: CellRun): boolean {
  const { status, selection } = useModels.getState()
  return status.phase === "ready" && selection?.name === model && selection?.plan.kind !== "server"
}
