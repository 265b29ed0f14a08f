// What stands out in one column's answers, said in sentences. Each hints at something to change.
import type { Column, Grid, Outcome } from "../run/grid.ts"
import { clip, formatCount } from "../text.ts"

/** Fewer rows show no habit. */
const MIN_ROWS = 10
const SAME_ANSWER_SHARE = 0.9
const OVERRULED_SHARE = 0.2
/** A label that is expected this often should have come up. */
const MIN_MISSED = 3
const MAX_LABELS = 30
const QUOTED_LENGTH = 80

interface RowAnswer extends Outcome {
  expected?: string
}

export function observationsOf({ rows }: Grid, { outcomes }: Column): string[] {
  const all = outcomes.flatMap((outcome, row) => (outcome ? { ...outcome, expected: rows[row].expected } : []))
  const answers = all.filter(({ error }) => error === undefined)
  const habit = answers.length < MIN_ROWS ? undefined : (sameAnswer(answers) ?? missedLabels(answers))
  const found = [failures(all), habit, overruled(answers), truncated(answers), nearMisses(answers)]
  return found.filter((sentence) => sentence !== undefined)
}

/** The distinct texts with their counts, the commonest first. */
export function tally(texts: (string | undefined)[]): [text: string, count: number][] {
  const counts = new Map<string, number>()
  for (const text of texts) if (text !== undefined) counts.set(text, (counts.get(text) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1])
}

/** Whether the expected values are a few labels that recur, and not free text. */
export function areLabels(expected: [text: string, count: number][]): boolean {
  return expected.length > 1 && expected.length <= MAX_LABELS && expected[0][1] > 1
}

function failures(all: RowAnswer[]): string | undefined {
  const errors = tally(all.map(({ error }) => error))
  if (errors.length === 0) return undefined
  const failed = all.filter(({ error }) => error !== undefined).length
  const [message, count] = errors[0]
  const which = errors.length === 1 ? "" : `, ${formatCount(count)} of them with`
  return `${formatCount(failed)} of ${formatCount(all.length)} rows failed${which}: ${clip(message, 300)}`
}

function sameAnswer(answers: RowAnswer[]): string | undefined {
  const [[output, count]] = tally(answers.map((answer) => answer.output))
  const deserved = answers.filter(({ expected }) => expected === output).length
  if (count < SAME_ANSWER_SHARE * answers.length || deserved >= SAME_ANSWER_SHARE * count) return undefined
  const what = answers[0].expected === undefined ? "the same" : "the same label"
  return `${formatCount(count)} of ${formatCount(answers.length)} answers are ${what}, ${quote(output)}.`
}

function missedLabels(answers: RowAnswer[]): string | undefined {
  const labels = tally(answers.map(({ expected }) => expected))
  const given = new Set(answers.map(({ output }) => output))
  const missed = labels.filter(([label, count]) => count >= MIN_MISSED && !given.has(label))
  if (!areLabels(labels) || missed.length === 0) return undefined
  const names = new Intl.ListFormat("en", { type: "disjunction" }).format(missed.map(([label]) => quote(label)))
  return `No answer is ${names}, which ${formatCount(missed.reduce((sum, [, count]) => sum + count, 0))} rows expect.`
}

function overruled(answers: RowAnswer[]): string | undefined {
  const wishes = answers.flatMap(({ wanted }) => wanted ?? [])
  if (wishes.length === 0 || wishes.length < OVERRULED_SHARE * answers.length) return undefined
  const [[wish]] = tally(wishes)
  const share = Math.round((100 * wishes.length) / answers.length)
  return `The model wanted something else in ${share}% of rows${wish && `, most often to write ${quote(wish.trim() || wish)}`}.`
}

function truncated(answers: RowAnswer[]): string | undefined {
  const count = answers.filter((answer) => answer.truncated).length
  return count > 0 ? `maxTokens cut ${formatCount(count)} of ${formatCount(answers.length)} answers short.` : undefined
}

function nearMisses(answers: RowAnswer[]): string | undefined {
  const bare = (text: string): string => text.toLowerCase().replace(/^["'*]+|["'*.!]+$/g, "")
  const near = answers.filter(
    ({ score, output, expected }) =>
      score === 0 && expected !== undefined && output !== expected && bare(output) === bare(expected),
  )
  if (near.length === 0) return undefined
  const example = `${quote(near[0].output)} for ${quote(near[0].expected!)}`
  return `Only case or punctuation is wrong in ${formatCount(near.length)} of ${formatCount(answers.length)} answers: ${example}.`
}

function quote(text: string): string {
  return JSON.stringify(clip(text, QUOTED_LENGTH))
}
