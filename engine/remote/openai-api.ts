// OpenAI's chat completions, as OpenAI, vLLM and Ollama each serve them.
import { EspalierError } from "../errors.ts"
import { fetchEvents, HttpError, type Access } from "./api-client.ts"
import type { Finished, Job, Server, ServerKind, ServerToken } from "./server.ts"
import { tokensIn, type Logprob } from "./logprobs.ts"

interface Chunk {
  choices?: {
    delta?: { content?: string | null; refusal?: string | null }
    text?: string
    logprobs?: { content?: Logprob[] | null } | null
    finish_reason?: string | null
  }[]
}

/** What a request can do without. Whether a model takes these is only learnt by asking. */
type Extra = "logprobs" | "temperature" | "strict"

export function openaiApi(access: Access, kind: ServerKind, model: string): Server["generate"] {
  const refusedByModel = new Set<Extra>()

  return async function* generate(job, signal) {
    const path = isChat(job) ? "chat/completions" : "completions"
    for (const refused = new Set(refusedByModel); ;) {
      const body = { model, stream: true, ...commonFields(job, refused), ...OWN_FIELDS[kind]?.(job) }
      try {
        for await (const chunk of fetchEvents<Chunk>(access, path, body, signal)) yield* eventsIn(chunk)
        return
      } catch (error) {
        const extra = refusedExtra(error, job)
        if (!extra || refused.has(extra)) throw error
        refused.add(extra)
        // Strictness was refused for this schema alone.
        if (extra !== "strict") refusedByModel.add(extra)
      }
    }
  }
}

function isChat({ turns }: Job): boolean {
  return turns.at(-1)!.role !== null
}

function commonFields(job: Job, refused: ReadonlySet<Extra>): object {
  const { turns, schema, sampling } = job
  const { content } = turns.at(-1)!
  const strict = schema?.strict && !refused.has("strict")
  return {
    ...(isChat(job) ? { messages: content ? turns : turns.slice(0, -1) } : { prompt: content }),
    ...(isChat(job) && !refused.has("logprobs") && { logprobs: true, top_logprobs: 10 }),
    temperature: sampling.temperature ?? (refused.has("temperature") ? undefined : 0),
    top_p: sampling.topP,
    seed: sampling.seed,
    response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema: schema.schema, strict } },
  }
}

const OWN_FIELDS: Partial<Record<ServerKind, (job: Job) => object>> = {
  openai: ({ maxTokens }) => ({ max_completion_tokens: maxTokens }),
  // Left to itself, a reasoning model would spend the span's tokens on a thought.
  ollama: ({ maxTokens }) => ({ max_tokens: maxTokens, reasoning_effort: "none" }),
  vllm: (job) => ({
    // It refuses a limit that passes the end of its context, and only it knows where that is. Hanging up ends its work.
    max_tokens: null,
    top_k: job.sampling.topK || undefined,
    min_p: job.sampling.minP,
    structured_outputs: job.gbnf && { grammar: job.gbnf },
    ...(isChat(job) && { chat_template_kwargs: { enable_thinking: false } }),
    ...(isChat(job) && job.turns.at(-1)!.content && { continue_final_message: true, add_generation_prompt: false }),
  }),
}

/** OpenAI usually names the field that it objects to. Other servers mention it in their message. */
function refusedExtra(error: unknown, { schema, sampling }: Job): Extra | undefined {
  if (!(error instanceof HttpError) || ![400, 403, 422].includes(error.status)) return undefined
  const complaint = `${error.field} ${error.message}`
  if (complaint.includes("logprobs")) return "logprobs"
  if (complaint.includes("temperature") && sampling.temperature === undefined) return "temperature"
  return complaint.includes("response_format") && schema?.strict ? "strict" : undefined
}

function* eventsIn({ choices }: Chunk): Generator<ServerToken | Finished> {
  const { delta, text, logprobs, finish_reason: reason } = choices?.[0] ?? {}
  if (delta?.refusal) throw new EspalierError("model", "The model refused to answer.")
  yield* tokensIn(delta?.content ?? text ?? "", logprobs?.content)
  if (reason === "stop" || reason === "length") yield { finish: reason === "stop" ? "end" : "length" }
  else if (reason) throw new EspalierError("model", `The server ended the answer early: ${reason}.`)
}
