// An agent and its tools take turns: as roles in a chat, or as lines in a plain completion.
import { EspalierError } from "../../errors.ts"
import { toSequence, type Part } from "../../grammar/index.ts"
import { contextOf } from "../fold.ts"
import { linkOf, type PendingState, type State } from "../state.ts"

/** No vocabulary averages more, so a longer text need not be tokenized to know that it is too long. */
const MAX_AVERAGE_TOKEN_LENGTH = 12

/** The model's side. */
export function reply(lm: State, ...parts: Part[]): PendingState {
  return isChat(lm) ? lm.assistant(...parts) : lm.add("\n", ...parts)
}

/** The world's side. What tools return goes here, so that it never stands as the model's own words. */
export function tell(lm: State, text: string): PendingState {
  return isChat(lm) ? lm.user(text) : lm.add("\n", text)
}

/** As much of `text` as takes `maxTokens` at most, with a mark where it was cut. `trimmed` counts the characters lost. */
export async function fit(lm: State, text: string, maxTokens: number): Promise<{ result: string; trimmed: number }> {
  let length = Math.min(text.length, Math.max(0, maxTokens) * MAX_AVERAGE_TOKEN_LENGTH)
  for (;;) {
    const kept = length < text.length ? text.slice(0, length).replace(/\p{Cs}$/u, "") : text
    const trimmed = text.length - kept.length
    const result = trimmed > 0 ? `${kept}… [${trimmed} more characters trimmed]` : kept
    const cost = length === 0 ? 0 : await tokensFor(lm, result)
    if (cost === "unspellable")
      return { result: "The result has characters that you cannot read.", trimmed: text.length }
    if (cost <= maxTokens || length === 0) return { result, trimmed }
    length = Math.floor(length * (cost === Infinity ? 0.5 : (0.95 * maxTokens) / cost))
  }
}

/** A state has no tokenizer, so this asks the runner for an append that nobody keeps or hears of. */
async function tokensFor(lm: State, text: string): Promise<number | "unspellable"> {
  const { environment, snapshot } = linkOf(lm)
  try {
    const request = { context: contextOf(snapshot), grammar: toSequence([text]) }
    const { tokens, retract } = await environment.runner.append(request, { signal: environment.signal })
    return tokens.length - retract
  } catch (error) {
    const code = error instanceof EspalierError && error.code
    if (code === "unspellable") return code
    if (code === "context-full" || code === "limit") return Infinity
    throw error
  }
}

function isChat(lm: State): boolean {
  return lm.messages.length > 0
}
