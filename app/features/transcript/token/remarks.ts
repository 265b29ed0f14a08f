// What there is to say about a token, in words.
import {
  isOnlyHealed,
  isOverruled,
  OVERRULED_BELOW,
  tokensIn,
  type Appended,
  type Span,
} from "../../../../engine/run/index.ts"
import { clip, formatCount, formatPercent } from "../../../ui/format.ts"
import { healedLength } from "../layout.ts"
import { visible } from "../spelling.ts"
import type { Entry } from "../timeline.ts"
import { sampledAt } from "./odds.ts"

export interface Remark {
  title: string
  text: string
  warning?: true
}

const DROPPED = {
  stop: {
    title: "Stop text",
    text: "The model wrote this, and the stop in it was removed from the text and the context.",
  },
  end: { title: "End token", text: "The model ended the text here. An end token never enters it." },
  length: { title: "Cut", text: "maxTokens fell inside a character, so its first bytes were removed." },
  mismatch: { title: "Dropped", text: "The grammar could end here, and the model's choice did not go on with it." },
}

export function remarksOn(entry: Entry): Remark[] {
  const { token, dropped } = entry
  const remarks: Remark[] = []
  if (dropped) remarks.push(DROPPED[dropped])
  // A branch's token has the figures of its place, but took the model no time.
  if (token.entropy !== undefined && token.ms === undefined) {
    remarks.push({ title: "Branched", text: "It was picked from the candidates, in place of the model's choice." })
  }
  if (isOverruled(token)) {
    const text = `Only ${formatPercent(Math.exp(token.logMass!))} of the model's probability survived the mask. A prompt that leads here more plainly would help.`
    remarks.push({ title: "Overruled", text, warning: true })
  }
  const select = selectAt(entry)
  if (select) remarks.push(...doubtsAbout(entry.segment, select))
  if (token.option !== undefined) {
    const text = `The option ${quote(token.option)} was chosen as a whole, and this token begins to spell it.`
    remarks.push({ title: "Whole option", text })
  }
  if (token.healed) {
    const start =
      healedLength(token) > 0 ? quote(token.text.slice(0, healedLength(token))) : formatCount(token.healed, "byte")
    remarks.push({
      title: "Healed",
      text: isOnlyHealed(token)
        ? "It was fixed text, held back so that the model could spell across the seam. The model took it by itself."
        : `Its start, ${start}, was fixed text, held back so that the model could spell across the seam.`,
    })
  }
  if (token.bytes)
    remarks.push({
      title: "Part of a character",
      text: "Its bytes are no whole character. The text shows the character once it is complete.",
    })
  if (token.draw === undefined && sampledAt(entry) !== token) {
    remarks.push({
      title: "Cut by a stop",
      text: `It is what the stop left of the model's ${quote(sampledAt(entry).text)}.`,
    })
  }
  if (token.logProb !== undefined) return remarks
  if (token.origin === "forced")
    remarks.push({ title: "Forced", text: "The grammar left one way on, so the model was not asked." })
  if (token.origin === "given") {
    const marker = token.text === "" && !token.bytes
    remarks.push(
      marker
        ? { title: "Marker", text: "It comes from the model's chat format." }
        : { title: "Given", text: "The program wrote it." },
    )
  }
  return remarks
}

/** Why the option that a `select` took token by token may not be the one that the model would give as a whole. */
export function doubtsAbout(segment: Appended, span: Span): Remark[] {
  const sampled = tokensIn(segment, span).filter(({ token }) => token.draw !== undefined)
  if (sampled.some(({ token }) => token.option !== undefined)) return []
  const doubts: Remark[] = []
  const fragment = sampled.findLast(({ end }) => end < span.to)
  if (fragment) {
    const option = quote(segment.text.slice(span.from, span.to))
    const text = `The choice turned on ${quote(fragment.token.text)}, which is not all of ${option}. The model may have meant it as the start of something else.`
    doubts.push({ title: "Fragment", text, warning: true })
  }
  const unlikely = sampled.find(({ token: { logProb = 0 } }) => logProb < Math.log(OVERRULED_BELOW))?.token
  if (unlikely) {
    const text = `The deciding token, ${quote(unlikely.text)}, had ${formatPercent(Math.exp(unlikely.logProb!))} of the model's probability.`
    doubts.push({ title: "Unlikely", text, warning: true })
  }
  return doubts
}

/**
 * The spans that a token is part of, innermost first. A dropped token belongs to those that it ended, and one that is
 * only held-back text to those that it was sampled for.
 */
export function spansOf({ segment, token, at, segmentAt, dropped }: Entry): Span[] {
  const start = at - segmentAt
  const end = start + Math.max(1, token.text.length) + Number(isOnlyHealed(token))
  return segment.spans.filter(({ from, to }) =>
    dropped ? from <= start && start <= to && (from < start || from === to) : from < end && start < to,
  )
}

/** The innermost `select` that a token is part of. */
export function selectAt(entry: Entry): Span | undefined {
  return spansOf(entry).find(({ kind }) => kind === "select")
}

export function whyItEnded({ finish, stopText, inferredStop, tokenCount }: Span): string {
  switch (finish) {
    case "stop":
      return `ended at the stop ${quote(stopText)}${inferredStop === undefined ? "" : ", taken from the text after it"}`
    case "end":
      return "was ended by the model"
    case "length":
      return `was cut at maxTokens, after ${formatCount(tokenCount, "token")}`
    case "complete":
      return "ended where its grammar was complete"
  }
}

function quote(text: string): string {
  return `“${clip(visible(text), 40)}”`
}
