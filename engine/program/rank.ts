import { EspalierError, throwIfAborted } from "../errors.ts"
import { checkSettings, TEXT } from "../grammar/options.ts"
import { contextOf } from "./fold.ts"
import { asRunnerError, runnerAt, type Link } from "./link.ts"

export interface RankOptions {
  /** Text that must follow an option, such as `"."`. It is scored with the option. */
  suffix?: string
}

export interface Ranked<Option = string> {
  option: Option
  /** Its share among the options: these sum to 1. */
  probability: number
  /** The log of the model's own probability for it, whatever the other options are worth. */
  logProb: number
}

export async function rank<Option extends string | number>(
  link: Link,
  options: readonly Option[],
  settings: RankOptions = {},
): Promise<Ranked<Option>[]> {
  checkSettings("rank", settings, { suffix: TEXT })
  const { suffix = "" } = settings
  const distinct = checkOptions(options)
  const { signal } = link.environment
  throwIfAborted(signal)
  const logProbs = await runnerAt(link)
    .score({ context: contextOf(link.snapshot), options: [...distinct.keys()], suffix }, { signal })
    .catch((cause: unknown) => Promise.reject(asRunnerError(cause, signal)))

  if (logSum(logProbs) === -Infinity) {
    throw new EspalierError("model", "The model gives none of the options any probability.")
  }
  return ranked([...distinct.values()], logProbs)
}

/** The options with their shares, best first. */
export function ranked<Option>(options: Option[], logProbs: number[]): Ranked<Option>[] {
  const total = logSum(logProbs)
  return options
    .map((option, index) => ({ option, probability: Math.exp(logProbs[index] - total), logProb: logProbs[index] }))
    .sort((a, b) => b.logProb - a.logProb || 0)
}

/** The options by their text, each once. */
function checkOptions<Option>(options: readonly Option[]): Map<string, Option> {
  const isText = (option: unknown): boolean => typeof option === "string" || typeof option === "number"
  if (!Array.isArray(options) || options.length === 0 || !options.every(isText)) {
    throw new EspalierError("invalid-argument", "rank takes a list of one or more strings or numbers.")
  }
  return new Map(options.map((option: Option) => [String(option), option]))
}

function logSum(logs: number[]): number {
  const best = logs.reduce((a, b) => Math.max(a, b), -Infinity)
  return best === -Infinity ? best : best + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - best), 0))
}
