import { useEffect, useEffectEvent, useMemo, useRef, useState, type CSSProperties, type ReactNode } from "react"
import { answerAt, effectsOn, PART_SIZES, partsOf } from "../../../../engine/run/index.ts"
import type { AnswerInContext, CellRun, PartSize, PromptPart, Span } from "../../../../engine/run/index.ts"
import { Button, IconButton } from "../../../ui/button.tsx"
import { clip, formatCount } from "../../../ui/format.ts"
import type { Entry } from "../timeline.ts"
import { useScoring } from "../use-scoring.tsx"

/** In nats. Where no effect is this large, no part gets the full shade. */
const LEAST_SCALE = 1
/** A smaller share of the scale gets no figure, which would only be in the way. */
const NOTABLE = 0.1

interface EffectsProps {
  run: CellRun
  entry: Entry
  span: Span
  onClose: () => void
}

/** The prompt before a span, each part shaded by what leaving it out does to the span's probability. */
export function Effects({ run, entry: { node, segment }, span, onClose }: EffectsProps): ReactNode {
  const [answer, setAnswer] = useState<AnswerInContext>({ turns: [], text: "" })
  const [by, setBy] = useState<PartSize>("sentence")
  const parts = useMemo(() => partsOf(answer.turns, by), [answer, by])
  /** Of the last parts, since those are measured first. */
  const [effects, setEffects] = useState<number[]>([])
  const { start, stop, isRunning, problem } = useScoring(run)
  const section = useRef<HTMLElement>(null)

  /** Goes on after the `known` number of parts. */
  function measure(size: PartSize, known: number): void {
    start(segment.model, async (score) => {
      const asked = answerAt(run, node, span)
      const all = partsOf(asked.turns, size)
      setAnswer(asked)
      for await (const { effect } of effectsOn(asked, all.slice(0, all.length - known), score)) {
        setEffects((later) => [effect, ...later])
      }
    })
  }

  function restart(size: PartSize): void {
    setBy(size)
    setEffects([])
    measure(size, 0)
  }

  const onOpen = useEffectEvent(() => measure(by, 0))
  useEffect(() => {
    onOpen()
    section.current!.focus()
  }, [])

  const isDone = answer.text !== "" && effects.length === parts.length
  const measured = parts.map((part, index) => ({ ...part, effect: effects[index - parts.length + effects.length] }))
  return (
    <section ref={section} className="inspector-section" aria-label="Why this answer?" tabIndex={-1}>
      <div className="inspector-buttons">
        <label>
          Leave out each{" "}
          <select className="input" value={by} onChange={(event) => restart(event.target.value as PartSize)}>
            {PART_SIZES.map((size) => (
              <option key={size}>{size}</option>
            ))}
          </select>
        </label>
        {isRunning && <progress aria-label="Parts measured" value={effects.length} max={parts.length} />}
        <span className="muted" role="status">
          {!isDone && parts.length > 0 && `${formatCount(effects.length)} of `}
          {(isDone || parts.length > 0) && formatCount(parts.length, "part")}
        </span>
        {!isDone && (
          <Button
            size="small"
            icon={isRunning ? "stop" : "play"}
            onClick={() => (isRunning ? stop() : measure(by, effects.length))}
          >
            {isRunning ? "Stop" : "Go on"}
          </Button>
        )}
        <IconButton size="small" icon="close" label="Close the explanation" onClick={onClose} />
      </div>
      {problem}
      <ShadedPrompt answer={answer} parts={measured} />
      <p className="inspector-hint">
        A part speaks <mark data-effect="for">for</mark> the answer or <mark data-effect="against">against</mark> it.
        The figure is what it adds to the answer's log probability: +0.7 doubles it.
      </p>
    </section>
  )
}

interface MeasuredPart extends PromptPart {
  effect?: number
}

function ShadedPrompt({
  answer: { turns, text },
  parts,
}: {
  answer: AnswerInContext
  parts: MeasuredPart[]
}): ReactNode {
  const sizes = parts.map(({ effect = 0 }) => Math.abs(effect)).filter(Number.isFinite)
  const scale = sizes.reduce((largest, size) => Math.max(largest, size), LEAST_SCALE)
  const rows = turns.map(() => ({ pieces: [] as ReactNode[], end: 0 }))
  for (const part of parts) {
    const row = rows[part.cut.turn]
    row.pieces.push(
      turns[part.cut.turn].content.slice(row.end, part.at),
      <Shaded key={part.at} {...part} scale={scale} />,
    )
    row.end = part.at + part.text.length
  }
  return (
    <div className="inspector-effects" role="group" aria-label="The prompt, shaded by effect" tabIndex={0}>
      <div>
        {turns.map(({ role, content }, turn) => (
          <div key={turn} className="transcript-row" data-role={role ?? undefined}>
            {role && <div className="transcript-role">{role}</div>}
            <div className="transcript-text">
              {rows[turn].pieces}
              {content.slice(rows[turn].end)}
              {turn === turns.length - 1 && <strong>{clip(text, 200)}</strong>}
            </div>
          </div>
        ))}
      </div>
    </div>
  )
}

function Shaded({ text, effect, scale }: MeasuredPart & { scale: number }): ReactNode {
  if (effect === undefined) return <span className="muted">{text}</span>
  const heat = Math.min(1, Math.abs(effect) / scale)
  const signed = (digits: number): string => `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(digits)}`
  return (
    <mark
      data-effect={effect < 0 ? "against" : "for"}
      title={signed(3)}
      style={{ "--heat": heat.toFixed(2) } as CSSProperties}
    >
      {text}
      {heat >= NOTABLE && <sup>{signed(1)}</sup>}
    </mark>
  )
}
