// `gen` and `select`. Each is appended together with the text after it, which gives it a stop or tells options apart.
import { EspalierError } from "../errors.ts"
import { gen, select, type GenOptions, type Grammar, type SpanOptions } from "../grammar/index.ts"
import { isRecord } from "../program/copy-plain.ts"
import type { State } from "../program/index.ts"
import type { Token } from "../program/trace.ts"
import type { TemplateOutput } from "./output.ts"
import { toPattern } from "./python.ts"
import { entriesOf, isTrue, toNumber, toText } from "./values.ts"
import type { Variables } from "./variables.ts"

/** A command's arguments, evaluated. */
export type CommandArguments = Record<string, unknown>

export interface TemplateContext {
  output: TemplateOutput
  variables: Variables
}

const MAX_SAMPLES = 100

/** Writes `following` too, and gives the generated text. */
export async function runGen(args: CommandArguments, following: string, around: TemplateContext): Promise<unknown> {
  const { output, variables } = around
  const options = genOptions(args, following, output)
  const name = args.name == null ? undefined : toText(args.name)
  const count = optionalNumber(args.n) ?? 1
  if (!Number.isInteger(count) || count < 1 || count > MAX_SAMPLES) {
    throw new EspalierError("limit", `n must be a whole number from 1 to ${MAX_SAMPLES}.`)
  }
  if (isTrue(args.save_prompt)) variables.setPath(toText(args.save_prompt), (await output.append()).text)

  const attached = isTrue(args.hidden) || output.isLayout(following) ? "" : following
  const before = output.lm
  let value: unknown
  await output.block({ hidden: isTrue(args.hidden) }, async () => {
    const others = count > 1 ? await sampleOthers(await output.append(), options, attached, count - 1) : []
    const build = (capture: SpanOptions): Grammar => gen({ ...options, ...capture })
    const { text, lm, label } = await appendCaptured(build, attached, name, isTrue(args.list_append), around, others)
    value = text
    if (name === undefined) return
    if (isTrue(args.save_stop_text)) {
      const target = typeof args.save_stop_text === "string" ? args.save_stop_text : `${name}_stop_text`
      variables.setPath(target, lm.info(label).stopText)
    }
    if (args.logprobs != null) {
      variables.store(`${name}_logprobs`, topLogProbs(before, lm, toNumber(args.logprobs)), isTrue(args.list_append))
    }
  })
  if (!attached) output.write(following)
  return value
}

export async function runSelect(args: CommandArguments, following: string, around: TemplateContext): Promise<string> {
  if (args.options == null)
    throw new EspalierError("invalid-argument", "select needs options=, or a block with {{or}}.")
  const options = entriesOf(args.options).map(([, option]) => toText(option))
  const attached = around.output.isLayout(following) ? "" : following
  if (args.logprobs != null) {
    const ranked = await (await around.output.append()).rank(options, { suffix: /^\s*\S{0,12}/.exec(attached)![0] })
    const scores = ranked.map(({ option, probability }) => [option, Math.log(probability)])
    around.variables.store(toText(args.logprobs), Object.fromEntries(scores), isTrue(args.list_append))
  }
  const name = toText(args.variable_name ?? "selected")
  const build = (capture: SpanOptions): Grammar => select(options, capture)
  return (await appendCaptured(build, attached, name, isTrue(args.list_append), around)).text
}

/** Appends a grammar and stores its text at `path`, in a list with `others` if there are any. */
async function appendCaptured(
  build: (capture: SpanOptions) => Grammar,
  following: string,
  path: string | undefined,
  listAppend: boolean,
  { output, variables }: TemplateContext,
  others: string[] = [],
): Promise<{ text: string; lm: State; label: string }> {
  const earlier = path !== undefined && listAppend ? [variables.getPath(path) ?? []].flat() : []
  const label = path ?? "(gen)"
  const lm = await output.append(build({ name: label }), following)
  const text = lm.get(label)
  const value = others.length > 0 ? [text, ...others] : text
  if (path !== undefined && variables.isPlain(path) && !listAppend && others.length === 0) variables.adopt(path)
  else {
    output.lm = lm.remove(label)
    if (path !== undefined) variables.setPath(path, listAppend ? [...earlier, value] : value)
  }
  return { text, lm, label }
}

async function sampleOthers(lm: State, options: GenOptions, following: string, count: number): Promise<string[]> {
  // With one seed, all forks would draw the same.
  const seedOf = (index: number): number | undefined =>
    options.seed === undefined ? undefined : options.seed + index + 1
  const forks = Array.from({ length: count }, (_, index) => gen({ ...options, name: "other", seed: seedOf(index) }))
  return Promise.all(forks.map(async (fork) => (await lm.add(fork, following)).get("other")))
}

function genOptions(args: CommandArguments, following: string, output: TemplateOutput): GenOptions {
  if ((args.function_call ?? "none") !== "none") {
    throw new EspalierError("unsupported", 'function_call must be "none". For tools, use react() in a code cell.')
  }
  const stop = args.stop === false || args.stop === "" ? [] : (args.stop ?? undefined)
  const stopRegex = args.stop_regex == null ? undefined : [args.stop_regex].flat().map(toPattern)
  const regex = args.pattern == null ? undefined : toPattern(args.pattern)
  return {
    ...((stop ?? stopRegex ?? regex)
      ? { stop: stop as GenOptions["stop"], stopRegex, regex }
      : inferStop(following, output)),
    healing: args.token_healing === false ? false : undefined,
    maxTokens: optionalNumber(args.max_new_tokens ?? args.max_tokens) ?? 500,
    temperature: args.do_sample === false ? 0 : optionalNumber(args.temperature),
    topP: optionalNumber(args.top_p),
    topK: optionalNumber(args.top_k),
    minP: optionalNumber(args.min_p),
    repetitionPenalty: optionalNumber(args.repetition_penalty),
    presencePenalty: optionalNumber(args.presence_penalty),
    frequencyPenalty: optionalNumber(args.frequency_penalty),
    logitBias: args.logit_bias == null ? undefined : toBiases(args.logit_bias),
    seed: optionalNumber(args.seed ?? args.cache_seed),
  }
}

/** The two stops that the dialect infers beyond the decoder's: triple quotes, and a closing tag after whitespace. */
function inferStop(following: string, output: TemplateOutput): GenOptions {
  const quotes = /^(?:"""|'''|```)/.exec(following)?.[0]
  if (quotes && output.endsWith(quotes)) return { stop: quotes }
  const tag = /^\s+(<\/[\w:-]+>)/.exec(following)?.[1]
  return tag ? { stopRegex: `\\s*${tag}` } : {}
}

function toBiases(map: unknown): Record<number, number> {
  if (!isRecord(map) && !(map instanceof Map)) {
    throw new EspalierError(
      "invalid-argument",
      'logit_bias must be a map from token ids to numbers, such as {"198": -100}.',
    )
  }
  return Object.fromEntries(entriesOf(map).map(([id, bias]) => [toText(id), toNumber(bias)]))
}

/** For each token generated between two states, its best candidates and their log probabilities. */
function topLogProbs(before: State, after: State, count: number): Record<string, number>[] {
  const isGenerated = ({ origin }: Token): boolean => origin === "generated"
  return after.tokens
    .slice(before.tokens.findLastIndex(isGenerated) + 1)
    .filter(isGenerated)
    .map(({ candidates = [] }) =>
      Object.fromEntries(candidates.slice(0, count).map(({ text, logProb }) => [text, logProb])),
    )
}

export function optionalNumber(value: unknown): number | undefined {
  return value == null ? undefined : toNumber(value)
}
