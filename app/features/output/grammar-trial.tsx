// A cell whose value is a grammar: some of its texts, and a field to try one's own. No model is needed.
import { useDeferredValue, useId, useMemo, useState, type ReactNode } from "react"
import {
  GrammarTrial,
  MAX_TRIED_TEXT,
  messageOf,
  seededRandom,
  type GrammarNode,
  type TextVerdict,
} from "../../../engine/run/index.ts"
import { Button } from "../../ui/button.tsx"
import { clip } from "../../ui/format.ts"
import { visible } from "../transcript/spelling.ts"
import { Expected } from "../transcript/token/explanation.tsx"
import "./grammar-trial.css"

/** How much of the text is shown before the place where it stops fitting. */
const CONTEXT = 30

export function GrammarTrialView({ grammar }: { grammar: GrammarNode }): ReactNode {
  const trial = useMemo(() => attempt(() => new GrammarTrial(grammar)), [grammar])
  if (typeof trial !== "string") return <Trial trial={trial} />
  return <p className="output-remark">This grammar cannot be tried here. {trial}</p>
}

function Trial({ trial }: { trial: GrammarTrial }): ReactNode {
  const [round, setRound] = useState(0)
  const [text, setText] = useState("")
  const checked = useDeferredValue(text)
  const samples = useMemo(() => attempt(() => trial.samples(seededRandom(round))), [trial, round])
  const verdict = useMemo(() => attempt(() => trial.check(checked)), [trial, checked])
  const verdictId = useId()

  return (
    <section className="trial" aria-label="Try the grammar">
      <div className="trial-heading">
        Random texts of this grammar
        <Button variant="quiet" size="small" icon="refresh" onClick={() => setRound(round + 1)}>
          Others
        </Button>
      </div>
      {typeof samples === "string" || samples.length === 0 ? (
        <p className="output-remark">{typeof samples === "string" ? samples : "Its texts are too long to show."}</p>
      ) : (
        <ul className="trial-samples">
          {samples.map((sample) => (
            <li key={sample}>
              <button type="button" title="Put it in the field" onClick={() => setText(sample)}>
                {sample === "" ? <span className="muted">(empty text)</span> : clip(sample, 300).replace(/\r?\n/g, "↵")}
              </button>
            </li>
          ))}
        </ul>
      )}
      <label className="field">
        Try a text
        <textarea
          className="input"
          rows={Math.min(text.split("\n").length, 12)}
          maxLength={MAX_TRIED_TEXT}
          autoCapitalize="off"
          autoCorrect="off"
          value={text}
          aria-describedby={verdictId}
          aria-invalid={typeof verdict !== "string" && verdict.offending !== ""}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <div id={verdictId} className="inspector-explanation" role="status">
        {typeof verdict === "string" ? verdict : <Verdict verdict={verdict} />}
      </div>
    </section>
  )
}

function Verdict({ verdict }: { verdict: TextVerdict }): ReactNode {
  const { fits, offending, isWhole, expected } = verdict
  if (offending) {
    const lines = fits.split("\n")
    const before = Array.from(lines.at(-1)!)
    return (
      <>
        <p>
          <strong data-tone="danger">
            Stops fitting at {lines.length > 1 && `line ${lines.length}, `}character {before.length + 1}:
          </strong>{" "}
          <code>
            {before.length > CONTEXT && "…"}
            {before.slice(-CONTEXT).join("")}
            <mark>{visible(offending)}</mark>
          </code>
        </p>
        <Expected lead="Expected" refusal={verdict} />
      </>
    )
  }
  const goesOn = !isWhole || expected.length > 1
  return (
    <>
      {(isWhole || fits !== "") && (
        <p>
          {isWhole ? (
            <strong data-tone="success">It fits.</strong>
          ) : (
            <strong>It fits so far, but is unfinished.</strong>
          )}
        </p>
      )}
      {goesOn && <Expected lead={fits === "" ? "It can start with" : "Next could come"} refusal={verdict} />}
    </>
  )
}

/** The result, or else what went wrong: a grammar may pass a limit on the way. */
function attempt<Result>(task: () => Result): Result | string {
  try {
    return task()
  } catch (error) {
    return messageOf(error)
  }
}
