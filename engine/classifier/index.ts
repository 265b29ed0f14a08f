import * as v from "valibot"
import { messageOf } from "../errors.ts"
import { select } from "../grammar/index.ts"
import { check, checkSettings, fail, TEXT, FUNCTION, type OptionRule } from "../grammar/options.ts"
import { wilson } from "../math.ts"
import { State, type PendingState } from "../program/index.ts"
import { count, number, parse, text } from "../schema.ts"
import { calibrated, centred } from "./calibration.ts"
import { fit, type Fit } from "./fit.ts"
import { present, scoreLabels, teach, type Example } from "./prompt.ts"

export interface ClassifierOptions {
  /** What to decide, such as "Is the review positive or negative?". */
  instructions?: string
  /** By default, those of the examples. */
  labels?: readonly string[]
  /** Rows with `text` and `label`. A few dozen are enough. Without any, it goes by the labels' names. */
  examples?: readonly (Example | Record<string, unknown>)[]
  /** Fitting reads no more than this many rows would: 500 by default. */
  budget?: number
  /** Hears what share of the fitting is done. A notebook shows that by itself. */
  onProgress?: (share: number) => void
}

/** All that was chosen, as plain JSON. It holds for the model that it was fitted to. */
export interface FittedClassifier extends Fit {
  version: 1
}

export interface Classifier {
  /** A state with the variables `label` and `probabilities`, an object from each label to its probability. */
  (text: string): PendingState
  /** Save it, and pass it to `classifier` in place of the options. */
  fitted: FittedClassifier
  /** What was chosen and how often it should be right, in words. */
  summary: string
  toJSON(): FittedClassifier
}

const DEFAULT_BUDGET = 500
const MAX_LABELS = 500

/**
 * Makes the best classifier that it can of a model. From the examples it chooses a cue, the examples to show and a
 * calibration, and it estimates its accuracy.
 * @example const classify = await classifier(model, { instructions: "Is it spam?", labels: ["spam", "fine"], examples })
 * const label = (await classify("You have won!")).get("label")
 */
export async function classifier(
  model: State | PendingState,
  options: ClassifierOptions | FittedClassifier,
): Promise<Classifier> {
  const lm = await model
  check(lm, ["a state, such as model", (value) => value instanceof State], "The first argument of classifier()")
  const fitted = isFitted(options) ? readFitted(options) : await fitTo(lm, options)
  const summary = summaryOf(fitted)
  const taught = await lm.block({ label: summary, silent: true }, (lm) => teach(lm, fitted))

  function classify(text: string): PendingState {
    check(text, TEXT, "The text to classify")
    return present(taught, fitted, text).pipe(async (asked) => {
      const logProbs = calibrated(fitted.calibration, centred(await scoreLabels(asked, fitted)))
      const ranked = fitted.labels.map((label, index) => [label, Math.exp(logProbs[index])] as const)
      ranked.sort((a, b) => b[1] - a[1])
      return asked.add(" ", select([ranked[0][0]], { name: "label" })).set("probabilities", Object.fromEntries(ranked))
    })
  }
  const copy = (): FittedClassifier => readFitted(fitted)
  return Object.assign(classify, { fitted: copy(), summary, toJSON: copy })
}

const LIST: OptionRule = ["an array", Array.isArray]
const RULES: Record<keyof ClassifierOptions, OptionRule> = {
  instructions: TEXT,
  labels: LIST,
  examples: LIST,
  budget: ["a number of rows, 20 or more", (value) => typeof value === "number" && value >= 20],
  onProgress: FUNCTION,
}

async function fitTo(model: State, options: ClassifierOptions): Promise<FittedClassifier> {
  checkSettings("classifier", options, RULES)
  const { instructions = "", budget = DEFAULT_BUDGET, onProgress = (): void => {} } = options
  const examples = readExamples(options.examples ?? [])
  const labels = [...new Set(options.labels?.map(readLabel) ?? examples.map(({ label }) => label))]
  if (labels.length < 2 || labels.length > MAX_LABELS) {
    fail(`classifier() takes from 2 to ${MAX_LABELS} different labels, not ${labels.length}.`)
  }
  const stray = examples.find(({ label }) => !labels.includes(label))
  if (stray) fail(`An example has the label ${JSON.stringify(stray.label)}, which is not among the labels.`)
  const chosen = await model.scratch("Fitting the classifier", (lm, report) =>
    fit(lm, { instructions, labels }, examples, {
      budget,
      onProgress(share) {
        report(share)
        onProgress(share)
      },
    }),
  )
  return { version: 1, ...chosen }
}

/** Each text once for each label, since a copy in the prompt would give the answer away. */
function readExamples(examples: readonly ({ text?: unknown; label?: unknown } | null)[]): Example[] {
  const read = examples.map((example, index) => {
    check(example?.text, TEXT, `The text of example ${index + 1}`)
    return { text: example!.text as string, label: readLabel(example!.label, index) }
  })
  return [...new Map(read.map((example) => [JSON.stringify(example), example])).values()]
}

function readLabel(label: unknown, index: number): string {
  const written = ["string", "number", "boolean"].includes(typeof label) ? String(label).trim() : ""
  return written || fail(`A label must be text that is not empty, but number ${index + 1} is ${JSON.stringify(label)}.`)
}

const numbers = v.array(number)
const fittedSchema: v.GenericSchema<unknown, FittedClassifier> = v.object({
  version: v.literal(1),
  instructions: text,
  labels: v.array(text),
  layout: v.picklist(["turns", "list"]),
  cue: text,
  examples: v.array(v.object({ text, label: text })),
  calibration: v.object({ scale: number, offsets: numbers, mix: v.optional(v.array(numbers)) }),
  tested: v.object({ right: count, count }),
})

function isFitted(options: unknown): options is FittedClassifier {
  return typeof options === "object" && options !== null && "version" in options
}

function readFitted(saved: FittedClassifier): FittedClassifier {
  if (Number(saved.version) > 1) fail("This classifier was saved by a later release of Espalier.")
  try {
    const fitted = parse(fittedSchema, saved)
    const { offsets, mix } = fitted.calibration
    const fits = [offsets, ...(mix ? [mix, ...mix] : [])].every(({ length }) => length === fitted.labels.length)
    return fits ? fitted : fail("its calibration is for other labels")
  } catch (error) {
    return fail(`This is not a saved classifier: ${messageOf(error)}.`)
  }
}

function summaryOf({ layout, cue, examples, calibration, tested: { right, count } }: FittedClassifier): string {
  const given = examples.filter(({ text, label }) => text !== label).length
  const shown = `${given || "No"} ${given === 1 ? "example" : "examples"}`
  const prompt = `${shown}, ${layout === "turns" ? "in turns" : "as a list"}, with the cue "${cue}"`
  if (count === 0) return `${prompt}. Calibrated on blank inputs; its accuracy is unknown.`
  const [low, high] = wilson(right, count).map((share) => Math.round(100 * share))
  const method = calibration.mix ? "an affine map" : "offsets"
  return `${prompt}, calibrated by ${method}. Right on ${right} of ${count} held-out examples: expect ${low}% to ${high}%.`
}
