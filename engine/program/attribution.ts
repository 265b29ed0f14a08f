// What in a prompt led to a capture: each part is left out in turn, and the capture is scored again.
import { EspalierError } from "../errors.ts"
import { checkSettings, fail, oneOf } from "../grammar/options.ts"
import { fold, tokensOf, turnsOf, type Snapshot } from "./fold.ts"
import { ask, withProgress, type Link } from "./link.ts"
import { NO_PART, PART_SIZES, partsOf, type PartSize, type PromptPart } from "./prompt-parts.ts"
import type { Context, ScoreRequest, TurnPart } from "./runner.ts"
import type { Appended, Token } from "./trace.ts"

export interface ExplainOptions {
  /** What to leave out at a time. `"sentence"` by default. */
  by?: PartSize
}

export interface Effect {
  text: string
  /** The capture's log probability, less that without this part. Above 0, the part made the capture likelier. */
  effect: number
}

/** A text, and all that the model saw before it. */
export interface AnswerInContext {
  turns: Context["turns"]
  text: string
}

export type OptionScorer = (request: ScoreRequest) => Promise<number[]>

/** Each part costs a read of the prompt after it. */
const MAX_PARTS = 500

export async function explain(link: Link, name: string, settings: ExplainOptions = {}): Promise<Effect[]> {
  checkSettings("explain", settings, { by: oneOf(...PART_SIZES) })
  const answer = answerNamed(link, name)
  const parts = partsOf(answer.turns, settings.by ?? "sentence")
  const score: OptionScorer = (request) => ask(link, (runner, call) => runner.score(request, call))
  return withProgress(link, `Explaining ${name}`, async (report) => {
    const effects: Effect[] = []
    for await (const { text, effect } of effectsOn(answer, parts, score)) {
      report(effects.unshift({ text, effect }) / parts.length)
    }
    return effects
  })
}

/** Last part first, so that each prompt starts as the one before it did, and the KV cache has that start. */
export async function* effectsOn(
  answer: AnswerInContext,
  parts: PromptPart[],
  score: OptionScorer,
): AsyncGenerator<PromptPart & Effect> {
  if (parts.length > MAX_PARTS) {
    throw new EspalierError(
      "limit",
      `This prompt has ${parts.length} parts, and ${MAX_PARTS} can be explained. Take larger ones.`,
    )
  }
  if (answer.text === "") fail("The capture is empty, so there is nothing to explain.")
  const logProb = await wholeLogProb(answer, score)
  for (const part of parts.toReversed()) {
    yield { ...part, effect: logProb - (await wholeLogProb(answer, score, part.cut)) || 0 }
  }
}

/** Of all the text's tokens, forced or not. */
export async function wholeLogProb(
  { turns, text }: AnswerInContext,
  score: OptionScorer,
  without?: TurnPart,
): Promise<number> {
  const [logProb] = await score(requestAfter(turns, [text], without))
  return logProb
}

/** Asks about text alone, with no ids, so any model can answer. */
export function requestAfter(turns: Context["turns"], options: string[], without = NO_PART): ScoreRequest {
  return { context: { turns, ids: [], loose: [] }, options, suffix: "", without }
}

/** A stretch of the text of an append, which was made from `parent`. */
export function answerIn(
  parent: Snapshot,
  segment: Appended,
  { from, to }: { from: number; to: number },
): AnswerInContext {
  const { role, text } = segment
  const turns = plainTurnsOf(parent)
  if (role || turns.length === 0) turns.push({ role: role ?? null, content: "" })
  turns[turns.length - 1].content += text.slice(0, from)
  return withControls({ turns, text: text.slice(from, to) }, tokensOf(fold(parent, segment)))
}

/** Marks the control tokens in the turns' text, such as those around a thought. Only `tokens` tell them from their names. */
function withControls({ turns, text }: AnswerInContext, tokens: Token[]): AnswerInContext {
  let offset = 0
  const all = tokens.flatMap((token) => {
    offset += token.text.length
    return token.control && token.text ? { from: offset - token.text.length, to: offset } : []
  })
  const within = (start: number, { length }: string): typeof all =>
    all
      .filter(({ from }) => from >= start && from < start + length)
      .map(({ from, to }) => ({ from: from - start, to: to - start }))

  let start = 0
  const marked = turns.map((turn) => {
    const controls = within(start, turn.content)
    start += turn.content.length
    return controls.length > 0 ? { ...turn, controls } : turn
  })
  if (within(start, text).length === 0) return { turns: marked, text }
  throw new EspalierError(
    "unsupported",
    "A capture with a control token in it cannot be scored. Capture its text alone.",
  )
}

/** A prompt is built again from its turns' text, which does not say where the tools and their calls stood. */
function plainTurnsOf(snapshot: Snapshot): Context["turns"] {
  const turns = turnsOf(snapshot)
  if (!snapshot.transcript.tools && !turns.some(({ message }) => message)) return turns
  throw new EspalierError("unsupported", "A prompt with tools or their calls cannot be scored in parts.")
}

/** Of a list, the last item. */
function answerNamed(last: Link, name: string): AnswerInContext {
  for (let link = last; link.parent && link.node; link = link.parent) {
    const { segment } = link.node
    const parent = link.parent.snapshot
    const span = segment.kind === "append" && segment.spans.findLast((each) => each.name === name)
    if (span) return answerIn(parent, segment, span)
    if (segment.kind === "close" && parent.blocks?.top.name === name) return answerOfBlock(parent, name)
  }
  return fail(`"${name}" was not captured.`)
}

function answerOfBlock(inside: Snapshot, name: string): AnswerInContext {
  const turns = plainTurnsOf(inside)
  const before = turnsOf({ ...inside, transcript: inside.blocks!.top.before })
  const { role = null, content = "" } = turns.at(-1) ?? {}
  const from = turns.length === before.length ? (before.at(-1)?.content.length ?? 0) : 0
  const textOf = (some: Context["turns"]): string => some.map((turn) => turn.content).join("")
  if (textOf(turns).length - textOf(before).length > content.length - from) {
    fail(`"${name}" is a block of several turns. Name a capture in one of them.`)
  }
  const prompt = [...turns.slice(0, -1), { role, content: content.slice(0, from) }]
  return withControls({ turns: prompt, text: content.slice(from) }, tokensOf(inside))
}
