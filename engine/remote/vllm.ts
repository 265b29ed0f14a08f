// What vLLM adds to OpenAI's API.
import { bytesOf } from "../decode/symbols.ts"
import { fetchIfOffered, fetchJson, type ApiAccess } from "./api-client.ts"
import { contextFull, estimateTokens } from "./budget.ts"
import { isChat, type ExtraFields } from "./openai.ts"
import type { CompletionRequest, TokenScorer } from "./server.ts"

/** The most special tokens that a tokenizer puts around plain text. */
const ADDED_TOKENS = 4
/** The most that vLLM reports by default. */
const MAX_LOGPROBS = 20

interface ScoredCompletion {
  choices?: { logprobs?: { top_logprobs?: Record<string, number>[] } | null }[]
}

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

/** vLLM's log probabilities are the model's own, taken before `allowed_token_ids` applies. */
export function vllmScorer(access: ApiAccess, model: string): TokenScorer {
  function promptFields(turns: CompletionRequest["turns"], ending: string): object {
    const { role, content: start } = turns.at(-1)!
    const content = start + ending
    if (role === null) return { prompt: content }
    return {
      messages: content ? turns.with(-1, { role, content }) : turns.slice(0, -1),
      chat_template_kwargs: { enable_thinking: false },
      ...(content && { continue_final_message: true, add_generation_prompt: false }),
    }
  }

  return {
    async tokenize(turns, endings, signal) {
      const sequences: number[][] = []
      for (const ending of endings) {
        const body = { model, ...promptFields(turns, ending) }
        sequences.push((await fetchJson<{ tokens: number[] }>(access, "../tokenize", body, signal)).tokens)
      }
      return sequences
    },
    async force(prompt, id, signal) {
      const scored = { logprobs: MAX_LOGPROBS, return_tokens_as_token_ids: true }
      const body = { model, prompt, max_tokens: 1, temperature: 0, allowed_token_ids: [id], ...scored }
      const { choices } = await fetchJson<ScoredCompletion>(access, "completions", body, signal)
      const reported = Object.entries(choices?.[0]?.logprobs?.top_logprobs?.[0] ?? {})
      return reported.map(([token, logProb]) => [Number(token.replace("token_id:", "")), logProb])
    },
  }
}
