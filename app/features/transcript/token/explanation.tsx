import { useEffect, useState, type ReactNode } from "react"
import type { Candidate, Token } from "../../../../engine/index.ts"
import { messageOf, type Appended, type Refusal, type RefusalSource } from "../../../../engine/run/index.ts"
import { clip } from "../../../ui/format.ts"
import { visible } from "../spelling.ts"
import "./explanation.css"

interface ExplanationProps {
  segment: Appended
  token: Token
  candidate: Candidate
}

/** Why the grammar did not allow a candidate. The matcher, which works that out, is loaded at the first question. */
export function Explanation({ segment, token, candidate }: ExplanationProps): ReactNode {
  const [answer, setAnswer] = useState<Refusal | string>("Reading the grammar…")
  useEffect(() => {
    import("./explain.ts")
      .then(({ explain }) => setAnswer(explain(segment, token, candidate) ?? "The trace does not say."))
      .catch((error: unknown) => setAnswer(`This could not be explained: ${messageOf(error)}`))
  }, [segment, token, candidate])

  return (
    <div className="inspector-explanation" role="status">
      {typeof answer === "string" ? answer : <Reasons refusal={answer} control={candidate.bytes === ""} />}
    </div>
  )
}

function Reasons({ refusal, control }: { refusal: Refusal; control: boolean }): ReactNode {
  const { fits, offending, rest } = refusal
  return (
    <>
      <p>
        <code>
          {visible(fits)}
          <mark>{visible(offending)}</mark>
          {visible(rest)}
        </code>{" "}
        {control
          ? "is a control token, and the grammar takes none here."
          : `leaves the grammar at character ${Array.from(fits).length + 1}.`}
      </p>
      <Expected lead="Expected" refusal={refusal} before={fits} />
    </>
  )
}

interface ExpectedProps {
  lead: string
  refusal: Refusal
  /** Shown at the start of each expected text. */
  before?: string
}

/** What the grammar allows at a place, and which of its parts say so. */
export function Expected({ lead, refusal: { expected, sources }, before = "" }: ExpectedProps): ReactNode {
  return (
    <p>
      {lead}{" "}
      {listOf(
        expected.map((phrase) => describePhrase(phrase, before)),
        "or",
      )}
      {sources.length > 0 && <>, by {listOf(sources.slice(0, 4).map(describeSource), "and")}</>}.
    </p>
  )
}

/** A phrase is words, or a JSON string, a range or a control token, which read better as code. Text goes on from `fits`. */
function describePhrase(phrase: string, fits: string): ReactNode {
  if (phrase.startsWith('"')) {
    return (
      <samp>
        <span>{visible(fits)}</span>
        {visible(JSON.parse(phrase) as string)}
      </samp>
    )
  }
  return /^<|^.-.$/.test(phrase) ? <code>{phrase}</code> : phrase
}

function describeSource({ kind, name, pattern, path, rule }: RefusalSource): ReactNode {
  return (
    <>
      {rule !== undefined && (
        <>
          the rule <code>{clip(rule, 60)}</code>
          {name !== undefined && " in"}
        </>
      )}
      {rule === undefined && (kind === "literal" ? "the fixed text" : <code>{kind}</code>)}
      {name !== undefined && <strong> {name}</strong>}
      {pattern !== undefined && <code> /{clip(pattern, 60)}/</code>}
      {path !== undefined && (
        <>
          {" "}
          at <code>{path}</code>
        </>
      )}
    </>
  )
}

function listOf(items: ReactNode[], conjunction: string): ReactNode {
  return items.map((item, index) => (
    <span key={index}>
      {index > 0 && (index === items.length - 1 ? ` ${conjunction} ` : ", ")}
      {item}
    </span>
  ))
}
