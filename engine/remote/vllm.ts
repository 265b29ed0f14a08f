// What vLLM adds to OpenAI's API.
import { bytesOf } from "../decode/symbols.ts"
import { fetchIfOffered, type ApiAccess } from "./api-client.ts"
import { contextFull, estimateTokens } from "./budget.ts"
import { isChat, type ExtraFields } from "./openai.ts"
import type { CompletionRequest } from "./server.ts"

/** The most special tokens that a tokenizer puts around plain text. */
const ADDED_TOKENS = 4

export function vllmFields(access: ApiAccess, model: string, contextLength: number): ExtraFields {
  /** vLLM refuses a limit that passes the end of its context. For plain text it also reads no limit as 16. */
  async function completionLimit({ turns, maxTokens }: CompletionRequest, signal?: AbortSignal): Promise<number> {
    const prompt = turns[0].content
    const surelyFree = contextLength - bytesOf(prompt).length - ADDED_TOKENS
    if (surelyFree >= maxTokens) return maxTokens
    const { count } = (await fetchIfOffered<{ count?: number }>(access, "../tokenize", { model, prompt }, signal)) ?? {}
    if (count === undefined) {
      const likelyFree = Math.floor((contextLength - estimateTokens(turns)) / 8)
      return Math.min(maxTokens, Math.max(1, surelyFree, likelyFree))
    }
    if (count >= contextLength) throw contextFull(count, contextLength)
    return Math.min(maxTokens, contextLength - count)
  }

  return async (request, signal) => {
    const { turns, gbnf, sampling } = request
    const fields = {
      // Left out, these would come from the model's generation_config.json.
      top_p: sampling.topP ?? 1,
      top_k: sampling.topK || -1,
      min_p: sampling.minP ?? 0,
      repetition_penalty: sampling.repetitionPenalty ?? 1,
      structured_outputs: gbnf && { grammar: gbnf },
    }
    if (!isChat(request)) return { ...fields, max_tokens: await completionLimit(request, signal) }
    return {
      ...fields,
      // In a chat, no limit means the end of the context. Closing the connection ends the work sooner.
      max_tokens: null,
      chat_template_kwargs: { enable_thinking: false },
      ...(turns.at(-1)!.content && { continue_final_message: true, add_generation_prompt: false }),
    }
  }
}
