// A prompt in parts, each of which can be left out.
import { sentencesOf, type TextRange } from "../grammar/sentences.ts"
import type { Context, TurnPart } from "./runner.ts"

type Turns = Context["turns"]

export const PART_SIZES = ["word", "line", "sentence", "turn"] as const
export type PartSize = (typeof PART_SIZES)[number]

/** In a prompt, a line break ends a sentence too, so sentences are sought within lines. */
const RUNS: Record<PartSize, RegExp> = { word: /\S+/g, line: /\S(?:.*\S)?/g, sentence: /.+/g, turn: /\S(?:[^]*\S)?/g }

export interface PromptPart {
  /** Without the whitespace around it. */
  text: string
  /** Where `text` starts in its turn. */
  at: number
  /** What goes when it is left out: its text, and the whitespace that joins it to its neighbour. */
  cut: TurnPart
}

/** For a prompt that is tokenized afresh, but whole. */
export const NO_PART: TurnPart = { turn: 0, from: 0, to: 0 }

/**
 * In order. Whitespace alone is no part, and a control token goes only with its whole turn. The last turn is open, so
 * its role stays even when its text goes.
 */
export function partsOf(turns: Turns, by: PartSize): PromptPart[] {
  return turns.flatMap(({ content, controls = [] }, turn) => {
    const isOpen = turn === turns.length - 1
    const starts = by === "turn" ? [0] : [0, ...controls.map(({ to }) => to)]
    return starts.flatMap((start, nth) => {
      const end = nth === starts.length - 1 ? content.length : controls[nth].from
      const own = content.slice(start, end)
      const pieces = split(own, by).map((range) => ({
        text: own.slice(range.start, range.end),
        at: start + range.start,
      }))
      return pieces.map(({ text, at }, index): PromptPart => {
        if (by === "turn") return { text, at, cut: { turn, from: 0, ...(isOpen && { to: end }) } }
        const [before, after] = [pieces[index - 1], pieces[index + 1]]
        const from = before && !after && !isOpen ? before.at + before.text.length : at
        return { text, at, cut: { turn, from, to: after?.at ?? end } }
      })
    })
  })
}

export function turnsWithout(turns: Turns, { turn, from, to }: TurnPart): Turns {
  return turns.flatMap(({ role, content, controls }, index) => {
    if (index !== turn) return { role, content, ...(controls && { controls }) }
    if (to === undefined) return []
    const kept = controls?.flatMap((control) => {
      if (control.to <= from) return control
      return control.from < to ? [] : { from: control.from - (to - from), to: control.to - (to - from) }
    })
    return { role, content: content.slice(0, from) + content.slice(to), ...(kept && { controls: kept }) }
  })
}

/** Without the whitespace between them. */
function split(content: string, by: PartSize): TextRange[] {
  return Array.from(content.matchAll(RUNS[by])).flatMap(({ 0: run, index }) => {
    const ranges = by === "sentence" ? sentencesOf(run) : [{ start: 0, end: run.length }]
    return ranges.map(({ start, end }) => ({ start: index + start, end: index + end }))
  })
}
