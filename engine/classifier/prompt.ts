// The transcripts of a classifier. Like the rest of this folder, they need nothing but a state's public methods.
import type { PendingState, State } from "../program/index.ts"

export interface Example {
  text: string
  label: string
}

export interface ClassifierTask {
  /** What to decide, such as "Is the review positive or negative?". */
  instructions: string
  labels: string[]
}

export interface ClassifierPrompt extends ClassifierTask {
  /** Each example is a user's turn and an answer, or else all are one list in plain text. */
  layout: "turns" | "list"
  /** What stands before each label. */
  cue: string
  /** The worked examples that the model is shown. */
  examples: Example[]
}

/** All that comes before a text. Every text forks this state, so the model reads it once. */
export async function teach(lm: State, prompt: ClassifierPrompt): Promise<State> {
  const instructions = `${prompt.instructions} Answer with one of: ${prompt.labels.join(", ")}.`.trim()
  lm = await (prompt.layout === "turns" ? lm.system(instructions) : lm.add(instructions))
  for (const { text, label } of prompt.examples) lm = await present(lm, prompt, text).add(` ${label}`)
  return lm
}

/** Goes on to where the label of `text` is due. */
export function present(taught: State, { layout, cue }: ClassifierPrompt, text: string): PendingState {
  return layout === "turns" ? taught.user(text).assistant(cue) : taught.add(`\n\nText: ${text}\n${cue}`)
}

/** The log probability of each label, in their order. Where their first tokens differ, that takes one pass. */
export async function scoreLabels(asked: State | PendingState, { labels }: ClassifierTask): Promise<number[]> {
  const options = labels.map((label) => ` ${label}`)
  const ranked = new Map((await asked.rank(options, { whole: false })).map(({ option, logProb }) => [option, logProb]))
  return options.map((option) => ranked.get(option)!)
}
