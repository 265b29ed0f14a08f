import { EspalierError } from "../errors.ts"
import { logSum } from "../math.ts"
import { contextOf } from "./fold.ts"
import { ask, type Link } from "./link.ts"

export interface Scoring {
  /** Text that must follow an option, such as `"."`. It is scored with the option. */
  suffix?: string
  /** With `false`, an option is read only as far as it takes to tell it from the others, which is often one token. */
  whole?: boolean
}

export interface Ranked<Option = string> {
  option: Option
  /** Its share among the options, after any division by the baseline: these sum to 1. */
  probability: number
  /** The log of the model's own probability for it, whatever the other options and the baseline are worth. */
  logProb: number
}

/** A baseline counts as no less than this, so that an option that it rules out is not divided by zero. */
const LEAST_BASELINE = -1000

export async function rank<Option extends string | number>(
  link: Link,
  options: readonly Option[],
  { suffix = "", whole = true }: Scoring,
  baseline?: Link,
): Promise<Ranked<Option>[]> {
  const distinct = checkOptions(options)
  const request = { options: [...distinct.keys()], suffix, ...(!whole && { briefly: true as const }) }
  const scoreAt = (at: Link): Promise<number[]> =>
    ask(at, (runner, call) => runner.score({ context: contextOf(at.snapshot), ...request }, call))

  const logProbs = await scoreAt(link)
  if (logSum(logProbs) === -Infinity) {
    throw new EspalierError("model", "The model gives none of the options any probability.")
  }
  return ranked([...distinct.values()], logProbs, baseline && (await scoreAt(baseline)))
}

/** The options with their shares, best first. */
export function ranked<Option>(options: Option[], logProbs: number[], baseline?: number[]): Ranked<Option>[] {
  const scores = logProbs.map((logProb, index) => logProb - Math.max(baseline?.[index] ?? 0, LEAST_BASELINE))
  const total = logSum(scores)
  return [...options.keys()]
    .sort((a, b) => scores[b] - scores[a] || 0)
    .map((index) => ({
      option: options[index],
      probability: Math.exp(scores[index] - total),
      logProb: logProbs[index],
    }))
}

/** The options by their text, each once. */
function checkOptions<Option>(options: readonly Option[]): Map<string, Option> {
  const isText = (option: unknown): boolean => typeof option === "string" || typeof option === "number"
  if (!Array.isArray(options) || options.length === 0 || !options.every(isText)) {
    throw new EspalierError("invalid-argument", "rank takes a list of one or more strings or numbers.")
  }
  return new Map(options.map((option: Option) => [String(option), option]))
}
