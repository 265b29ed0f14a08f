// What in a prompt led to a capture: each part is left out in turn, and the capture is scored again.
import { EspalierError } from "../errors.ts"
import { checkSettings, fail, oneOf } from "../grammar/options.ts"
import { turnsOf, type Snapshot } from "./fold.ts"
import { ask, type Link } from "./link.ts"
import { NO_PART, PART_SIZES, partsOf, type PartSize, type PromptPart } from "./prompt-parts.ts"
import type { Context, ScoreRequest, TurnPart } from "./runner.ts"
import type { Appended } from "./trace.ts"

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
export interface Answer {
  turns: Context["turns"]
  text: string
  /** Tools were listed, which the turns do not show. */
  hasTools?: boolean
}

export type Score = (request: ScoreRequest) => Promise<number[]>

/** Each part costs a read of the prompt after it. */
export const MAX_PARTS = 500

export async function explain(link: Link, name: string, settings: ExplainOptions = {}): Promise<Effect[]> {
  checkSettings("explain", settings, { by: oneOf(...PART_SIZES) })
  const answer = answerNamed(link, name)
  const effects: Effect[] = []
  const score: Score = (request) => ask(link, (runner, call) => runner.score(request, call))
  for await (const { text, effect } of effectsOn(answer, partsOf(answer.turns, settings.by ?? "sentence"), score)) {
    effects.push({ text, effect })
  }
  return effects.reverse()
}

/** Last part first, so that each prompt starts as the one before it did, and the KV cache has that start. */
export async function* effectsOn(
  answer: Answer,
  parts: PromptPart[],
  score: Score,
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
  { turns, text, hasTools }: Answer,
  score: Score,
  without: TurnPart = NO_PART,
): Promise<number> {
  if (hasTools || turns.some(({ message }) => message)) {
    throw new EspalierError("unsupported", "A prompt with tools or their calls cannot be scored in parts.")
  }
  const [logProb] = await score({ context: { turns, ids: [], loose: [] }, options: [text], suffix: "", without })
  return logProb
}

/** A stretch of the text of an append, which was made from `parent`. */
export function answerIn(
  parent: Snapshot,
  { role, text }: Appended,
  { from, to }: { from: number; to: number },
): Answer {
  const turns = turnsOf(parent)
  if (role || turns.length === 0) turns.push({ role: role ?? null, content: "" })
  turns[turns.length - 1].content += text.slice(0, from)
  return { turns, text: text.slice(from, to), hasTools: Boolean(parent.transcript.tools) }
}

/** Of a list, the last item. */
function answerNamed(last: Link, name: string): Answer {
  for (let link = last; link.parent && link.node; link = link.parent) {
    const { segment } = link.node
    const parent = link.parent.snapshot
    const span = segment.kind === "append" && segment.spans.findLast((each) => each.name === name)
    if (span) return answerIn(parent, segment, span)
    if (segment.kind === "close" && parent.blocks?.top.name === name) return answerOfBlock(parent, name)
  }
  return fail(`"${name}" was not captured.`)
}

function answerOfBlock(inside: Snapshot, name: string): Answer {
  const turns = turnsOf(inside)
  const before = turnsOf({ ...inside, transcript: inside.blocks!.top.before })
  const { role = null, content = "" } = turns.at(-1) ?? {}
  const from = turns.length === before.length ? (before.at(-1)?.content.length ?? 0) : 0
  const textOf = (some: Context["turns"]): string => some.map((turn) => turn.content).join("")
  if (textOf(turns).length - textOf(before).length > content.length - from) {
    fail(`"${name}" is a block of several turns. Name a capture in one of them.`)
  }
  return {
    turns: [...turns.slice(0, -1), { role, content: content.slice(0, from) }],
    text: content.slice(from),
    hasTools: Boolean(inside.transcript.tools),
  }
}
