// A prompt in parts, each of which can be left out.
import type { Context, TurnPart } from "./runner.ts"

type Turns = Context["turns"]

export const PART_SIZES = ["word", "line", "sentence", "turn"] as const
export type PartSize = (typeof PART_SIZES)[number]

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

/** In order. Whitespace alone is no part. The last turn is open, so its role stays even when its text goes. */
export function partsOf(turns: Turns, by: PartSize): PromptPart[] {
  return turns.flatMap(({ content }, turn) => {
    const isOpen = turn === turns.length - 1
    const pieces = split(content, by)
      .filter(({ segment }) => segment.trim())
      .map(({ segment, index }) => ({ text: segment.trim(), at: index + segment.search(/\S/) }))
    return pieces.map(({ text, at }, index): PromptPart => {
      if (by === "turn") return { text, at, cut: { turn, from: 0, ...(isOpen && { to: content.length }) } }
      const [before, after] = [pieces[index - 1], pieces[index + 1]]
      const from = before && !after && !isOpen ? before.at + before.text.length : at
      return { text, at, cut: { turn, from, to: after?.at ?? content.length } }
    })
  })
}

export function turnsWithout(turns: Turns, { turn, from, to }: TurnPart): Turns {
  return turns.flatMap(({ role, content }, index) => {
    if (index !== turn) return { role, content }
    return to === undefined ? [] : { role, content: content.slice(0, from) + content.slice(to) }
  })
}

function split(content: string, by: PartSize): { segment: string; index: number }[] {
  if (by === "turn") return [{ segment: content, index: 0 }]
  if (by === "sentence") return [...new Intl.Segmenter("en", { granularity: "sentence" }).segment(content)]
  return Array.from(content.matchAll(by === "word" ? /\S+/g : /.+/g), (part) => ({
    segment: part[0],
    index: part.index,
  }))
}
