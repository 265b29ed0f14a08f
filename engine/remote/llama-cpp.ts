// llama.cpp's own completion route. Unlike its chat route, it continues any turn from exactly the text that it is given.
import { EspalierError } from "../errors.ts"
import { fetchEvents, fetchJson, type ApiAccess } from "./api-client.ts"
import { tokensIn, type LogprobEntry } from "./logprobs.ts"
import type { CompletionRequest, Server } from "./server.ts"

interface LlamaCppChunk {
  content?: string
  completion_probabilities?: LogprobEntry[]
  stop?: boolean
  stop_type?: string
  truncated?: boolean
}

interface LlamaCppProps {
  default_generation_settings?: { n_ctx?: number }
  total_slots?: number
}

export async function connectLlamaCpp(
  access: ApiAccess,
  model: string,
  signal?: AbortSignal,
): Promise<Pick<Server, "generate"> & { contextLength?: number; concurrency?: number }> {
  const props = await fetchJson<LlamaCppProps>(access, `../props?model=${encodeURIComponent(model)}`, undefined, signal)
  const contextLength = props.default_generation_settings?.n_ctx
  return { generate: llamaCppApi(access, model, contextLength), contextLength, concurrency: props.total_slots }
}

function llamaCppApi(access: ApiAccess, model: string, contextLength?: number): Server["generate"] {
  /** The server's template is rendered around placeholders, so that no content passes through it. */
  async function promptFor(turns: CompletionRequest["turns"], signal?: AbortSignal): Promise<(string | number)[]> {
    const encode = async (content: string): Promise<(string | number)[]> => {
      // In a string the server would read special tokens, whose names all have brackets.
      if (!/[<[]/.test(content)) return [content]
      const body = { model, content, parse_special: false }
      return (await fetchJson<{ tokens: number[] }>(access, "../tokenize", body, signal)).tokens
    }
    if (turns.at(-1)!.role === null) return joinStrings(["", ...(await encode(turns[0].content))])

    const messages = turns.slice(0, -1).map(({ role }, index) => ({ role, content: `\uE000${index}\uE000` }))
    const body = { model, messages, chat_template_kwargs: { enable_thinking: false } }
    const { prompt } = await fetchJson<{ prompt: string }>(access, "../apply-template", body, signal)
    const pieces = [...prompt.split("\uE000"), String(messages.length)]
    const parts: (string | number)[][] = []
    for (const [index, piece] of pieces.entries()) {
      parts.push(index % 2 ? await encode(turns[Number(piece)].content) : [piece])
    }
    return joinStrings(parts.flat())
  }

  return async function* generate({ turns, gbnf, maxTokens, sampling }, signal) {
    const parts = await promptFor(turns, signal)
    const body = {
      model,
      prompt: parts.length === 1 ? parts[0] : parts,
      grammar: gbnf,
      stream: true,
      n_predict: maxTokens,
      n_probs: 10,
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
      logit_bias: sampling.logitBias && Object.entries(sampling.logitBias).map(([id, bias]) => [Number(id), bias]),
      seed: sampling.seed,
    }
    for await (const chunk of fetchEvents<LlamaCppChunk>(access, "../completion", body, signal)) {
      if (chunk.truncated) throw new EspalierError("context-full", "The server's context is full.")
      yield* tokensIn(chunk.content ?? "", chunk.completion_probabilities)
      if (chunk.stop) yield { finish: chunk.stop_type === "limit" ? "length" : "end" }
    }
  }
}

/** Neighbouring strings are tokenized as one. */
function joinStrings(parts: (string | number)[]): (string | number)[] {
  const joined: (string | number)[] = []
  for (const part of parts) {
    const last = joined.at(-1)
    if (typeof part === "string" && typeof last === "string") joined[joined.length - 1] = last + part
    else joined.push(part)
  }
  return joined
}
