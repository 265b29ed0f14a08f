// One request for a completion, with what every kind of server needs around it: the budget, room for hidden
// reasoning, and whitespace that a chat template would trim.
import { EspalierError, throwIfAborted } from "../errors.ts"
import { contextFull, estimateTokens, type TokenBudget } from "./budget.ts"
import { cutShort, ServerError } from "./server-error.ts"
import type { CompletionRequest, Server, ServerFinish, ServerToken } from "./server.ts"

/** What a request asks for beyond its answer, once the model is known to reason. It is OpenAI's advice. */
const REASONING_TOKENS = 25_000

type AnswerEvents = AsyncGenerator<ServerToken | ServerFinish>

/** The model's reasoning used up a request that had left no room for it. The next request will. */
export class NoRoomToReason extends Error {}

/** Streams the answer's tokens and then its finish, or throws. `request.maxTokens` counts the answer alone. */
export async function* complete(
  server: Server,
  budget: TokenBudget,
  request: CompletionRequest,
  signal?: AbortSignal,
): AnswerEvents {
  const promptTokens = estimateTokens([...request.turns, { content: JSON.stringify(request.tools?.list) ?? "" }])
  if (promptTokens >= server.contextLength) throw contextFull(promptTokens, server.contextLength)
  const allowed = budget.spendOnPrompt(promptTokens)
  const hasRoomToReason = server.reasons
  const maxTokens = Math.min(request.maxTokens + (hasRoomToReason ? REASONING_TOKENS : 0), allowed)
  let [characters, reasoned] = [0, 0]

  try {
    for await (const event of server.generate({ ...request, maxTokens }, signal)) {
      throwIfAborted(signal)
      if ("reasoningTokens" in event) {
        server.reasons = true
        reasoned += event.reasoningTokens
        budget.spend(event.reasoningTokens)
      } else if ("text" in event) {
        characters += event.text.length
        budget.spend(1)
        yield event
      } else {
        const called =
          event.calls?.reduce((sum, call) => sum + call.function.name.length + call.function.arguments.length, 0) ?? 0
        characters += called
        budget.spend(Math.ceil(called / 4))
        const isAtLimit = event.finish === "length"
        if (isAtLimit && maxTokens === allowed) throw budget.exhausted()
        // Not every server reports reasoning. An answer with no text at its limit shows it too.
        if (isAtLimit ? reasoned > 0 || characters === 0 : reasoned > 0 && characters === 0) {
          server.reasons = true
          throw isAtLimit && !hasRoomToReason ? new NoRoomToReason() : onlyReasoning(isAtLimit && maxTokens)
        }
        return yield event
      }
    }
    throw cutShort()
  } catch (error) {
    if (error instanceof ServerError && characters + reasoned === 0) budget.refund(promptTokens)
    throw error
  }
}

function onlyReasoning(limit: number | false): EspalierError {
  if (limit === false) return new EspalierError("model", "The model wrote only hidden reasoning, and no answer.")
  const tokens = limit.toLocaleString("en")
  return new EspalierError(
    "max-tokens",
    `The model's hidden reasoning left no room for its answer in ${tokens} tokens.`,
  )
}

/**
 * Drops `whitespace` from the start of an answer: it was left off the prompt, for the model to write again. A server
 * that takes no grammar may start with other whitespace, which is dropped in its place.
 */
export async function* skipWhitespace(whitespace: string, events: AnswerEvents): AnswerEvents {
  let expected = whitespace
  for await (const event of events) {
    if (!expected || !("text" in event)) yield event
    else if (event.text.startsWith(expected)) {
      const { length } = expected
      const best = event.best
        ?.filter(({ text }) => text.length > length && text.startsWith(expected))
        .map((candidate) => ({ ...candidate, text: candidate.text.slice(length) }))
      expected = ""
      if (event.text.length > length) yield { ...event, text: event.text.slice(length), best }
    } else if (expected.startsWith(event.text)) expected = expected.slice(event.text.length)
    else if (event.text.trim()) {
      expected = ""
      yield { text: event.text.trimStart(), logProb: event.logProb }
    }
  }
}
