import "../inspector.css"
import "./token.css"
import { lazy, useEffect, useMemo, useRef, useState, type ReactNode, type Ref } from "react"
import type { Token } from "../../../../engine/index.ts"
import { isOverruled, originOf, type BranchPoint, type CellRun, type Span } from "../../../../engine/run/index.ts"
import { Button, IconButton } from "../../../ui/button.tsx"
import { formatCount, formatMs, formatPercent } from "../../../ui/format.ts"
import { Later } from "../../../ui/later.tsx"
import { bytesOf, spellingOf } from "../spelling.ts"
import type { Entry } from "../timeline.ts"
import { walk } from "../walk.ts"
import { BranchButton } from "./branch-button.tsx"
import { Candidates } from "./candidates.tsx"
import { Explanation } from "./explanation.tsx"
import { oddsOf, sampledAt, type Odds } from "./odds.ts"
import { remarksOn, selectAt, spansOf, whyItEnded } from "./remarks.ts"
import { TokenText } from "./token-text.tsx"

const Options = lazy(async () => ({ default: (await import("./options.tsx")).Options }))
const Effects = lazy(async () => ({ default: (await import("./effects.tsx")).Effects }))

interface TokenPanelProps {
  ref: Ref<HTMLDivElement>
  run: CellRun
  entries: Entry[]
  index: number
  onSelect: (index: number | undefined) => void
  onClose: () => void
  onBranch?: (point: BranchPoint) => void
  readOnly?: boolean
}

/** All that is known of one token, and the way to a branch from it. */
export function TokenPanel({
  ref,
  run,
  entries,
  index,
  onSelect,
  onClose,
  onBranch,
  readOnly,
}: TokenPanelProps): ReactNode {
  const entry = entries[index]
  const { token } = entry
  const overruled = useMemo(() => entries.filter((other) => isOverruled(other.token)).length, [entries])
  const header = useRef<HTMLDivElement>(null)
  useEffect(() => {
    header.current!.parentElement!.scrollIntoView({ block: "nearest" })
  }, [])

  const select = !readOnly && selectAt(entry)
  const answer = !readOnly && answerSpanOf(entry)
  // It outlasts the selection, since it may have taken minutes.
  const [explained, setExplained] = useState<{ entry: Entry; span: Span }>()
  const keyOf = ({ node }: Entry, { from, to }: Span): string => `${node} ${from} ${to}`
  const branch = isOwn(run, entry) && run.status !== "running" ? onBranch : undefined

  function closeExplanation(): void {
    setExplained(undefined)
    header.current!.parentElement!.focus({ preventScroll: true })
  }

  const step = (key: string) => (): void => onSelect(walk(entries, index, key))
  function nextOverruled(): void {
    const next = walk(entries, index, "]")
    onSelect(next === index ? walk(entries, undefined, "]") : next)
  }

  return (
    <div ref={ref} className="inspector" role="group" aria-label="Token inspector" tabIndex={-1}>
      <div ref={header} className="inspector-header">
        <div className="inspector-lead">
          <div className="inspector-title" aria-live="polite" aria-atomic>
            <TokenTitle entry={entry} />
          </div>
          {answer && answer !== explained?.span && (
            <Button size="small" onClick={() => setExplained({ entry, span: answer })}>
              Why this answer?
            </Button>
          )}
          {overruled > 0 && (
            <Button
              variant="quiet"
              size="small"
              title="Go to the next place where the grammar overruled the model ( ] )"
              onClick={nextOverruled}
            >
              <span className="legend-key" data-key="overruled">
                {formatCount(overruled)} overruled
              </span>
            </Button>
          )}
        </div>
        <IconButton size="small" icon="chevron-left" label="Previous token" onClick={step("ArrowLeft")} />
        <IconButton size="small" icon="chevron-right" label="Next token" onClick={step("ArrowRight")} />
        <IconButton size="small" icon="close" label="Close the inspector" onClick={onClose} />
      </div>
      <Later>
        {explained && (
          <Effects key={keyOf(explained.entry, explained.span)} run={run} {...explained} onClose={closeExplanation} />
        )}
      </Later>
      <div className="inspector-columns">
        {token.logProb !== undefined && <Choices key={index} run={run} entry={entry} onBranch={onBranch} />}
        <Facts entry={entry} />
      </div>
      <Later>
        {select && <Options key={keyOf(entry, select)} run={run} entry={entry} span={select} onBranch={branch} />}
      </Later>
      <p className="inspector-hint inspector-keys">
        <span>
          <kbd>←</kbd> <kbd>→</kbd> token
        </span>
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> generated
        </span>
        <span>
          <kbd>[</kbd> <kbd>]</kbd> overruled
        </span>
      </p>
    </div>
  )
}

export function TokenTitle({ entry: { token, dropped } }: { entry: Entry }): ReactNode {
  return (
    <>
      <TokenText text={spellingOf(token)} />{" "}
      <span className="muted">
        {dropped ? "generated and removed" : originOf(token)}
        {token.logProb !== undefined && `, ${formatPercent(Math.exp(token.logProb))}`}
      </span>
    </>
  )
}

function Choices({ run, entry, onBranch }: Pick<TokenPanelProps, "run" | "onBranch"> & { entry: Entry }): ReactNode {
  const { segment, node } = entry
  const token = sampledAt(entry)
  const odds = oddsOf(token)
  // Where the grammar refused the model's first choice, that is the question that anyone would ask.
  const [asked, setAsked] = useState(odds[0]?.fate === "masked" ? odds[0].candidate.id : undefined)
  const finished = !run.appending.some(({ id }) => id === node)
  const own = isOwn(run, entry)
  const branch = own && run.status !== "running" && token.draw !== undefined ? onBranch : undefined

  function actionFor({ candidate, fate, chosen }: Odds): ReactNode {
    const { id, text } = candidate
    if (chosen) return null
    if (fate !== "masked") {
      return branch && <BranchButton label={`Branch with ${text}`} onClick={() => branch({ node, token, candidate })} />
    }
    return (
      finished && (
        <Button
          variant="quiet"
          size="small"
          aria-label={`Why not ${text}`}
          aria-expanded={asked === id}
          onClick={() => setAsked(asked === id ? undefined : id)}
        >
          Why not
        </Button>
      )
    )
  }

  const noteFor = ({ candidate }: Odds): ReactNode =>
    finished && candidate.id === asked && <Explanation segment={segment} token={token} candidate={candidate} />

  return (
    <div className="inspector-choices">
      <Candidates odds={odds} actionFor={actionFor} noteFor={noteFor} />
      {onBranch && own && run.status === "running" && (
        <p className="inspector-hint">Once the cell ends or is stopped, you can branch from here.</p>
      )}
      {onBranch && finished && !own && (
        <p className="inspector-hint">An earlier cell made this token. Branch from it there.</p>
      )}
    </div>
  )
}

function isOwn({ nodes }: CellRun, { node }: Entry): boolean {
  return nodes.some(({ id }) => id === node)
}

/** The text that a question about a token is about: its innermost capture, or else all that its grammar matched. */
function answerSpanOf(entry: Entry): Span | undefined {
  const spans = spansOf(entry).filter(({ from, to }) => from < to)
  return spans.find(({ name }) => name !== undefined) ?? spans.at(-1)
}

function Facts({ entry }: { entry: Entry }): ReactNode {
  const spans = spansOf(entry)
  const captures = spans.flatMap(({ name }) => name ?? []).join(", in ")
  return (
    <div className="inspector-facts">
      <dl>
        {measuresOf(entry.token, captures).map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {remarksOn(entry).map(({ title, text, warning }) => (
        <p key={title} data-warning={warning}>
          <strong>{title}.</strong> {text}
        </p>
      ))}
      {spans.slice(0, 3).map((span, index) => (
        <p key={index}>
          <code>{span.kind}</code> {span.name !== undefined && <strong>{span.name}</strong>} {whyItEnded(span)}.
        </p>
      ))}
    </div>
  )
}

function measuresOf(token: Token, captures: string): [string, string][] {
  const { id, control, logMass, entropy, ms } = token
  const bytes = Array.from(bytesOf(token), (byte) => byte.toString(16).padStart(2, "0").toUpperCase())
  const measures = {
    Id: id?.toString(),
    "Bytes, in hex": control ? "none: a control token" : bytes.join(" "),
    Capture: captures || undefined,
    "Survived the mask": logMass === undefined ? undefined : formatPercent(Math.exp(logMass)),
    Entropy: entropy === undefined ? undefined : `${entropy.toFixed(2)} nats`,
    Time: ms === undefined ? undefined : formatMs(ms),
  }
  return Object.entries(measures).filter((measure): measure is [string, string] => measure[1] !== undefined)
}
