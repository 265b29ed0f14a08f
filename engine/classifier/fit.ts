// Chooses a prompt and a calibration. Each prompt shows some of the examples, and is judged on the others.
import { EspalierError } from "../errors.ts"
import { lehmer, sum } from "../math.ts"
import type { State } from "../program/index.ts"
import { calibrate, calibrated, centred, meanOf, weightsOf, type Calibration, type Scored } from "./calibration.ts"
import { present, scoreLabels, teach, type Example, type ClassifierPrompt, type ClassifierTask } from "./prompt.ts"

export interface Fit extends ClassifierPrompt {
  calibration: Calibration
  /** How many examples were labelled rightly, of how many, by classifiers that were fitted without them. */
  tested: { right: number; count: number }
}

export interface FitSettings {
  /** In rows. */
  budget: number
  onProgress: (share: number) => void
}

/** Where no example is left to choose by, the first that the model can take is used. */
const STYLES: Pick<ClassifierPrompt, "layout" | "cue">[] = [
  { layout: "turns", cue: "Label:" },
  { layout: "list", cue: "Label:" },
  { layout: "turns", cue: "The answer is" },
]
/** Each style with one set of examples, and the best with another. */
const PROMPTS = STYLES.length + 1
/** The rest of the budget is for instructions, cues and labels, which a row does not have. */
const BUDGET_FOR_ROWS = 2 / 3
/** Unless there are more labels. Past this, an example does more good in the calibration than in the prompt. */
const MAX_SHOWN = 16
/** A mix has a weight for each pair of labels. */
const MAX_LABELS_TO_MIX = 12
const FOLDS = 16
/** Inputs that say nothing, so that their scores are the labels' head starts (Zhao et al., "Calibrate Before Use"). */
const BLANKS = ["N/A", "[MASK]", "..."]

interface ExampleOutcome {
  isRight: boolean
  loss: number
  weight: number
}

/** A prompt with one kind of calibration, and how it did on each example when that was left out of the calibration. */
interface CalibratedPrompt {
  prompt: ClassifierPrompt
  calibration: Calibration
  outcomes: Map<Example, ExampleOutcome>
}

export async function fit(
  model: State,
  task: ClassifierTask,
  examples: Example[],
  settings: FitSettings,
): Promise<Fit> {
  const rows = Math.floor((BUDGET_FOR_ROWS * settings.budget) / PROMPTS)
  for (let shown = Math.min(Math.max(MAX_SHOWN, task.labels.length), Math.ceil(rows / 2)); ; shown >>= 1) {
    try {
      const splits = examples.length > 0 ? splitsOf(examples, shown, rows) : [namesOnly(task.labels, shown)]
      return await search(model, task, splits, settings)
    } catch (error) {
      if (!hasCode(error, "context-full") || shown === 0) throw error
    }
  }
}

async function search(
  model: State,
  task: ClassifierTask,
  [first, second]: Split[],
  { onProgress }: FitSettings,
): Promise<Fit> {
  const prompts = second ? PROMPTS : STYLES.length
  const candidates: CalibratedPrompt[] = []
  let refusal: unknown
  for (const [index, style] of STYLES.entries()) {
    const prompt = { ...task, ...style, examples: first.shown }
    try {
      candidates.push(...(await tryPrompt(model, prompt, first.held, (share) => onProgress((index + share) / prompts))))
      if (first.held.length === 0) break
    } catch (error) {
      // A model with no chat template takes only the list.
      if (!hasCode(error, "unsupported")) throw error
      refusal ??= error
    }
  }
  if (candidates.length === 0) throw refusal
  if (second) {
    const prompt = { ...bestOf(candidates).prompt, examples: second.shown }
    candidates.push(
      ...(await tryPrompt(model, prompt, second.held, (share) => onProgress((STYLES.length + share) / prompts))),
    )
  }
  onProgress(1)
  const { prompt, calibration } = bestOf(candidates)
  return { ...prompt, calibration, tested: test(candidates) }
}

async function tryPrompt(
  model: State,
  prompt: ClassifierPrompt,
  held: Example[],
  onProgress: FitSettings["onProgress"],
): Promise<CalibratedPrompt[]> {
  const { labels } = prompt
  // The blanks are needed for a label that has no example, or would have none once one is left out.
  const needsBlanks = labels.some((label) => held.filter((example) => example.label === label).length < 2)
  const texts = [...held.map(({ text }) => text), ...(needsBlanks ? BLANKS : [])]
  const taught = await teach(model, prompt)
  const logProbs: number[][] = []
  for (const text of texts) {
    onProgress(logProbs.length / texts.length)
    logProbs.push(await scoreLabels(present(taught, prompt, text), prompt))
  }

  const scored = held.map(({ label }, index) => ({ scores: centred(logProbs[index]), label: labels.indexOf(label) }))
  const blank = meanOf((needsBlanks ? logProbs.slice(held.length) : logProbs).map(centred))
  const mayMix = labels.length > 2 && labels.length <= MAX_LABELS_TO_MIX && held.length > labels.length
  return (mayMix ? [false, true] : [false]).map((mixed) => {
    const fitTo = (some: Scored[]): Calibration => calibrate(some, blank, { mixed })
    const outcomes = new Map(crossValidate(scored, fitTo).map((outcome, index) => [held[index], outcome]))
    return { prompt, calibration: fitTo(scored), outcomes }
  })
}

function crossValidate(scored: Scored[], fitTo: (some: Scored[]) => Calibration): ExampleOutcome[] {
  const weights = weightsOf(scored)
  const folds = scored.slice(0, FOLDS).map((_, fold) => fitTo(scored.filter((_, index) => index % FOLDS !== fold)))
  return scored.map(({ scores, label }, index) => {
    const logProbs = calibrated(folds[index % FOLDS], scores)
    return {
      isRight: logProbs.indexOf(Math.max(...logProbs)) === label,
      loss: -logProbs[label],
      weight: weights[index],
    }
  })
}

/** By log loss, which tells more from few examples than a count does. */
function bestOf(candidates: CalibratedPrompt[], ignored?: Example): CalibratedPrompt {
  function lossOf({ outcomes }: CalibratedPrompt): number {
    const counted = [...outcomes].filter(([example]) => example !== ignored).map(([, outcome]) => outcome)
    if (counted.length === 0) return Infinity
    return sum(counted.map(({ loss, weight }) => loss * weight)) / sum(counted.map(({ weight }) => weight))
  }
  return candidates.reduce((best, candidate) => (lossOf(candidate) < lossOf(best) ? candidate : best))
}

/** The winner's own score would flatter it, so for each example the choice is made again without that example. */
function test(candidates: CalibratedPrompt[]): Fit["tested"] {
  const examples = new Set(candidates.flatMap(({ outcomes }) => [...outcomes.keys()]))
  const right = [...examples].filter((example) => {
    const unseen = candidates.filter(({ outcomes }) => outcomes.has(example))
    return bestOf(unseen, example).outcomes.get(example)!.isRight
  })
  return { right: right.length, count: examples.size }
}

interface Split {
  shown: Example[]
  held: Example[]
}

/**
 * One or two ways to split at most `rows` examples. Labels take turns to be shown, and each keeps half of its examples
 * back. The second split shows examples that the first held.
 */
function splitsOf(examples: Example[], shown: number, rows: number): Split[] {
  const byLabel = new Map<string, Example[]>()
  for (const example of shuffled(examples)) {
    if (!byLabel.get(example.label)?.push(example)) byLabel.set(example.label, [example])
  }
  function splitBy(order: (own: Example[]) => Example[]): Split {
    const lists = [...byLabel.values()].map(order)
    const chosen = inTurns(lists.map((own) => own.slice(0, Math.ceil(own.length / 2)))).slice(0, shown)
    const held = inTurns(lists.map((own) => own.filter((example) => !chosen.includes(example))))
    return { shown: shuffled(chosen), held: held.slice(0, rows - chosen.length) }
  }
  const [first, second] = [splitBy((own) => own), splitBy((own) => own.toReversed())]
  return second.shown.every((example) => first.shown.includes(example)) ? [first] : [first, second]
}

/** Each label as the answer to its own name, which teaches the form of an answer. A name is about half a row. */
function namesOnly(labels: string[], shown: number): Split {
  return { shown: labels.length > 2 * shown ? [] : shuffled(labels).map((label) => ({ text: label, label })), held: [] }
}

/** The first of each list, then the second of each, and so on. */
function inTurns<Item>(lists: Item[][]): Item[] {
  const placed = lists.flatMap((list) => list.map((item, place) => ({ item, place })))
  return placed.sort((a, b) => a.place - b.place).map(({ item }) => item)
}

/** Always alike, so that the same examples give the same classifier. A model would follow a pattern in the labels. */
function shuffled<Item>(items: Item[]): Item[] {
  const next = lehmer(2 ** 30)
  const keyed = items.map((item) => ({ item, key: next() }))
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item)
}

function hasCode(error: unknown, code: EspalierError["code"]): boolean {
  return error instanceof EspalierError && error.code === code
}
