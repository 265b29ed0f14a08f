// llama.cpp's own completion route. Unlike its chat route, it continues any turn from exactly the text that it is given.
import { EspalierError } from "../errors.ts"
import { fetchEvents, fetchJson, type ApiAccess } from "./api-client.ts"
import { tokensIn, type LogprobEntry } from "./logprobs.ts"
import { narrowedTools, toMessage } from "./messages.ts"
import { openaiApi, type ExtraFields } from "./openai.ts"
import { hasStatus } from "./server-error.ts"
import type { CompletionRequest, Server, TokenScorer } from "./server.ts"

interface LlamaCppChunk {
  content?: string
  completion_probabilities?: LogprobEntry[]
  stop?: boolean
  stop_type?: string
  truncated?: boolean
}

interface ScoredToken {
  id: number
  logprob: number | null
  top_logprobs?: ScoredToken[]
}

/** Text, in which the server reads special tokens, and ids. */
type MixedPrompt = (string | number)[]

/** How many of the likeliest tokens a request for one token's score reports beside it. */
const SCORED_TOKENS = 200
/** The same, in turn, for a token that cannot be forced. */
const LONGER_LISTS = [2000, 50_000]
/** More than any two logits differ by. */
const FORCING_BIAS = 1000

interface LlamaCppProps {
  default_generation_settings?: { n_ctx?: number }
  total_slots?: number
}

export async function connectLlamaCpp(
  access: ApiAccess,
  model: string,
  signal?: AbortSignal,
): Promise<Pick<Server, "generate" | "scorer"> & { contextLength?: number; concurrency?: number }> {
  const props = await fetchJson<LlamaCppProps>(access, `../props?model=${encodeURIComponent(model)}`, undefined, signal)
  const contextLength = props.default_generation_settings?.n_ctx
  const [complete, chat] = [
    llamaCppApi(access, model, contextLength),
    openaiApi(access, model, toolFields(contextLength)),
  ]
  return {
    generate: (request, signal) => (request.tools ? chat : complete)(request, signal),
    scorer: llamaCppScorer(access, model),
    contextLength,
    concurrency: props.total_slots,
  }
}

/** Only the chat route takes tools. It knows no `tool_choice` that names one. */
function toolFields(contextLength?: number): ExtraFields {
  return ({ tools, maxTokens, sampling }) => ({
    tools: narrowedTools(tools!),
    tool_choice: typeof tools!.choice === "string" ? tools!.choice : "required",
    parallel_tool_calls: typeof tools!.choice === "string" ? undefined : false,
    chat_template_kwargs: { enable_thinking: false },
    // It refuses these beside tools.
    logprobs: undefined,
    top_logprobs: undefined,
    max_tokens: maxTokens,
    ...samplingFields(sampling, contextLength),
  })
}

function samplingFields(sampling: CompletionRequest["sampling"], contextLength?: number): object {
  return {
    ...samplerOptions(sampling, contextLength),
    logit_bias: sampling.logitBias && Object.entries(sampling.logitBias).map(([id, bias]) => [Number(id), bias]),
  }
}

/** Ollama takes the same. */
export function samplerOptions(sampling: CompletionRequest["sampling"], contextLength?: number): object {
  return {
    temperature: sampling.temperature ?? 0,
    // The server's own defaults would narrow the choice.
    top_p: sampling.topP ?? 1,
    top_k: sampling.topK ?? 0,
    min_p: sampling.minP ?? 0,
    repeat_penalty: sampling.repetitionPenalty ?? 1,
    // By default it looks back only 64 tokens.
    repeat_last_n: (sampling.repetitionPenalty ?? 1) === 1 ? undefined : contextLength,
    presence_penalty: sampling.presencePenalty ?? 0,
    frequency_penalty: sampling.frequencyPenalty ?? 0,
    seed: sampling.seed,
  }
}

function llamaCppApi(access: ApiAccess, model: string, contextLength?: number): Server["generate"] {
  return async function* generate({ turns, gbnf, maxTokens, sampling }, signal) {
    const [parts] = await promptsFor(access, model, turns, [""], signal)
    const body = {
      model,
      prompt: parts.length === 1 ? parts[0] : parts,
      grammar: gbnf,
      stream: true,
      n_predict: maxTokens,
      n_probs: 10,
      ...samplingFields(sampling, contextLength),
    }
    for await (const chunk of fetchEvents<LlamaCppChunk>(access, "../completion", body, signal)) {
      if (chunk.truncated) throw new EspalierError("context-full", "The server's context is full.")
      yield* tokensIn(chunk.content ?? "", chunk.completion_probabilities)
      if (chunk.stop) yield { finish: chunk.stop_type === "limit" ? "length" : "end" }
    }
  }
}

/** The server's log probabilities are the model's own, taken before the bias applies. */
function llamaCppScorer(access: ApiAccess, model: string): TokenScorer {
  return {
    async tokenize(turns, endings, signal) {
      const sequences: number[][] = []
      for (const content of await promptsFor(access, model, turns, endings, signal)) {
        const body = { model, content, add_special: true }
        sequences.push((await fetchJson<{ tokens: number[] }>(access, "../tokenize", body, signal)).tokens)
      }
      return sequences
    },
    async force(prompt, id, signal) {
      async function ask(fields: object): Promise<[number, number][]> {
        const body = { model, prompt, n_predict: 1, temperature: 0, ...fields }
        const reply = await fetchJson<{ completion_probabilities?: ScoredToken[] }>(
          access,
          "../completion",
          body,
          signal,
        )
        const scored = reply.completion_probabilities?.flatMap((token) => [token, ...(token.top_logprobs ?? [])]) ?? []
        return scored.map((token) => [token.id, token.logprob ?? -Infinity])
      }
      // Made to write part of a character, the server reports nothing, or fails. It does list one beside a whole one.
      let scores = await ask({ n_probs: SCORED_TOKENS, logit_bias: [[id, FORCING_BIAS]] }).catch((error: unknown) =>
        hasStatus(error, 500) ? [] : Promise.reject(error),
      )
      for (const count of LONGER_LISTS) {
        if (scores.some(([reported]) => reported === id)) break
        scores = await ask({ n_probs: count, grammar: 'root ::= "a"' })
      }
      return scores
    },
  }
}

/**
 * The prompt for each way to go on in the last turn. The server's template is rendered around placeholders, so that no
 * content passes through it.
 */
async function promptsFor(
  access: ApiAccess,
  model: string,
  turns: CompletionRequest["turns"],
  endings: string[],
  signal?: AbortSignal,
): Promise<MixedPrompt[]> {
  const encode = async (content: string): Promise<MixedPrompt> => {
    // In a string the server would read special tokens, whose names all have brackets.
    if (!/[<[]/.test(content)) return [content]
    const body = { model, content, parse_special: false }
    return (await fetchJson<{ tokens: number[] }>(access, "../tokenize", body, signal)).tokens
  }
  const start: MixedPrompt[] = [[""]]
  const { role, content } = turns.at(-1)!
  if (role !== null) {
    const messages = turns.slice(0, -1).map((turn, index) => {
      const message = toMessage(turn)
      // A template may test a turn of calls for having no words.
      return message.tool_calls && !message.content ? message : { ...message, content: `\uE000${index}\uE000` }
    })
    const body = { model, messages, chat_template_kwargs: { enable_thinking: false } }
    const { prompt } = await fetchJson<{ prompt: string }>(access, "../apply-template", body, signal)
    for (const [index, piece] of prompt.split(/\uE000(\d+)\uE000/).entries()) {
      start.push(index % 2 ? await encode(toMessage(turns[Number(piece)]).content) : [piece])
    }
  }
  const prompts: MixedPrompt[] = []
  for (const ending of endings) prompts.push(joinStrings([...start.flat(), ...(await encode(content + ending))]))
  return prompts
}

/** Neighbouring strings are tokenized as one. */
function joinStrings(parts: MixedPrompt): MixedPrompt {
  const joined: MixedPrompt = []
  for (const part of parts) {
    const last = joined.at(-1)
    if (typeof part === "string" && typeof last === "string") joined[joined.length - 1] = last + part
    else joined.push(part)
  }
  return joined
}
