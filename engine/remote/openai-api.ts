// OpenAI's chat completions, as OpenAI, vLLM and Ollama each serve them.
import { EspalierError } from "../errors.ts"
import { fetchEvents, HttpError, type Access } from "./http.ts"
import {
  tokensIn,
  type Finished,
  type Job,
  type Logprob,
  type Server,
  type ServerKind,
  type ServerToken,
} from "./server.ts"

interface Chunk {
  choices?: {
    delta?: { content?: string | null; refusal?: string | null }
    text?: string
    logprobs?: { content?: Logprob[] | null } | null
    finish_reason?: string | null
  }[]
}

export function openaiApi(access: Access, kind: ServerKind, model: string): Server["generate"] {
  /** Some models take no log probabilities or no temperature, which is only learnt by asking. */
  const refused = new Set<string>()

  return async function* generate(job, signal) {
    const isChat = job.turns.at(-1)!.role !== null
    for (;;) {
      const extras = {
        ...(isChat && !refused.has("logprobs") && { logprobs: true, top_logprobs: 10 }),
        ...(!refused.has("temperature") && { temperature: 0 }),
      }
      const body = { model, stream: true, ...extras, ...fieldsFor(job, kind) }
      try {
        for await (const chunk of fetchEvents<Chunk>(
          access,
          isChat ? "chat/completions" : "completions",
          body,
          signal,
        )) {
          yield* eventsIn(chunk)
        }
        return
      } catch (error) {
        const field = error instanceof HttpError ? error.field?.replace("top_logprobs", "logprobs") : undefined
        if (!field || !Object.hasOwn(extras, field)) throw error
        refused.add(field)
      }
    }
  }
}

function fieldsFor({ turns, gbnf, schema, maxTokens, sampling }: Job, kind: ServerKind): object {
  const { role, content } = turns.at(-1)!
  const { temperature, topP, topK, minP, seed } = sampling
  const common = {
    ...(role === null ? { prompt: content } : { messages: content ? turns : turns.slice(0, -1) }),
    [kind === "openai" ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...(temperature !== undefined && { temperature }),
    top_p: topP,
    seed,
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", ...schema } },
  }
  if (kind !== "vllm") return common
  return {
    ...common,
    top_k: topK || undefined,
    min_p: minP,
    structured_outputs: gbnf && { grammar: gbnf },
    ...(role !== null && { chat_template_kwargs: { enable_thinking: false } }),
    ...(role !== null && content && { continue_final_message: true, add_generation_prompt: false }),
  }
}

function* eventsIn({ choices }: Chunk): Generator<ServerToken | Finished> {
  const { delta, text, logprobs, finish_reason: reason } = choices?.[0] ?? {}
  if (delta?.refusal) throw new EspalierError("model", "The model refused to answer.")
  yield* tokensIn(delta?.content ?? text ?? "", logprobs?.content)
  if (reason === "stop" || reason === "length") yield { finish: reason === "stop" ? "end" : "length" }
  else if (reason) throw new EspalierError("model", `The server ended the answer early: ${reason}.`)
}
