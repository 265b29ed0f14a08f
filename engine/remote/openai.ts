// OpenAI's completions API, as OpenAI, the gateways that copy it, vLLM and Ollama each serve it.
import { EspalierError } from "../errors.ts"
import type { ToolCall } from "../program/messages.ts"
import type { ToolChoice } from "../program/tool-use.ts"
import { fetchEvents, type ApiAccess } from "./api-client.ts"
import { forLlamaCpp } from "./llama-cpp-schema.ts"
import { tokensIn, type LogprobEntry } from "./logprobs.ts"
import { defused, toMessage } from "./messages.ts"
import { hasStatus, ServerError } from "./server-error.ts"
import type { CompletionEvent, CompletionRequest, Server, ServerFinish } from "./server.ts"

interface OpenAiChunk {
  choices?: {
    delta?: Partial<Record<"content" | "refusal" | "reasoning" | "reasoning_content", string | null>> & {
      tool_calls?: CallDelta[] | null
    }
    text?: string
    logprobs?: { content?: LogprobEntry[] | null } | null
    finish_reason?: string | null
  }[]
  usage?: { completion_tokens_details?: { reasoning_tokens?: number } | null } | null
}

interface CallDelta {
  index?: number
  id?: string | null
  function?: { name?: string | null; arguments?: string | null }
}

/** The fields that one kind of server adds to a request, or gives other values. */
export type ExtraFields = (request: CompletionRequest, signal?: AbortSignal) => object | Promise<object>

/** Something that a request can do without. Whether a model takes it is only learnt by asking. */
interface Fallback {
  /** Matches the field that the server objects to, or else its message. */
  complaint: RegExp
  /** The fields to send instead. Undefined if this request has nothing to give up. */
  fields(request: CompletionRequest): object | undefined
  /** The refusal holds for the model, and not just for this request. */
  lasting?: boolean
}

const FALLBACKS: Fallback[] = [
  { complaint: /logprobs/, fields: () => ({ logprobs: undefined, top_logprobs: undefined }), lasting: true },
  { complaint: /stream_options/, fields: () => ({ stream_options: undefined }), lasting: true },
  { complaint: /temperature/, fields: ({ sampling }) => ({ temperature: sampling.temperature }), lasting: true },
  // The append counts tokens too, and closes the connection at its limit.
  { complaint: /max_(completion_)?tokens/, fields: () => ({ max_completion_tokens: undefined }) },
  // The server may be built on llama.cpp without saying so.
  {
    complaint: /grammar|schema conversion/i,
    fields: ({ schema }) => llamaCppFormat(schema),
  },
  {
    complaint: /response_format|schema|strict/i,
    fields: ({ schema }) => (schema?.strict ? responseFormat({ ...schema, strict: false }) : undefined),
  },
]

/** `usesLlamaCpp` says that the server converts schemas with llama.cpp. */
export function chatOnlyFields(usesLlamaCpp: boolean): ExtraFields {
  return ({ maxTokens, schema }) => ({
    max_completion_tokens: maxTokens,
    // Only the usage tells of reasoning that is not streamed.
    stream_options: { include_usage: true },
    ...(usesLlamaCpp && llamaCppFormat(schema)),
  })
}

export function openaiApi(access: ApiAccess, model: string, extraFields: ExtraFields): Server["generate"] {
  const lasting = new Set<Fallback>()

  return async function* generate(request, signal) {
    const path = isChat(request) ? "chat/completions" : "completions"
    const body = { model, stream: true, ...commonFields(request), ...(await extraFields(request, signal)) }
    for (const taken = new Set(lasting); ;) {
      for (const fallback of taken) Object.assign(body, fallback.fields(request))
      let hasText = false
      try {
        for await (const event of eventsIn(fetchEvents<OpenAiChunk>(access, path, body, signal))) {
          hasText ||= "text" in event
          yield event
        }
        return
      } catch (error) {
        if (hasText || !hasStatus(error, 400, 403, 422)) throw error
        const complaint = `${error.facts.field} ${error.message}`
        const changesBody = (fallback: Fallback): boolean =>
          JSON.stringify({ ...body, ...fallback.fields(request) }) !== JSON.stringify(body)
        const fallback = FALLBACKS.find(
          (each) => !taken.has(each) && each.complaint.test(complaint) && changesBody(each),
        )
        if (!fallback) throw error
        taken.add(fallback)
        if (fallback.lasting) lasting.add(fallback)
      }
    }
  }
}

export function isChat({ turns }: CompletionRequest): boolean {
  return turns.at(-1)!.role !== null
}

export function llamaCppFormat(schema: CompletionRequest["schema"]): object {
  return responseFormat(schema && { ...schema, schema: forLlamaCpp(schema.schema) })
}

function responseFormat(schema: CompletionRequest["schema"]): object {
  return { response_format: schema && { type: "json_schema", json_schema: { name: "answer", ...schema } } }
}

function commonFields(request: CompletionRequest): object {
  const { turns, schema, sampling, tools } = request
  const { content } = turns.at(-1)!
  return {
    ...(tools && { tools: defused(tools.list), tool_choice: toolChoiceField(tools.choice) }),
    ...(isChat(request)
      ? { messages: (content ? turns : turns.slice(0, -1)).map(toMessage), logprobs: true, top_logprobs: 10 }
      : { prompt: content }),
    temperature: sampling.temperature ?? 0,
    top_p: sampling.topP,
    presence_penalty: sampling.presencePenalty,
    frequency_penalty: sampling.frequencyPenalty,
    logit_bias: sampling.logitBias,
    seed: sampling.seed,
    ...responseFormat(schema),
  }
}

function toolChoiceField(choice: ToolChoice): unknown {
  return typeof choice === "string" ? choice : { type: "function", function: choice }
}

/** Where a server gives no index, a name starts a new call. */
function addToCalls(calls: Map<number, ToolCall>, { index, id, function: part }: CallDelta): void {
  const key = index ?? calls.size - (part?.name ? 0 : 1)
  const call = calls.get(key) ?? { id: "", type: "function", function: { name: "", arguments: "" } }
  call.id ||= id ?? ""
  call.function.name ||= part?.name ?? ""
  call.function.arguments += part?.arguments ?? ""
  calls.set(key, call)
}

/** The finish is held until the stream ends, since the usage follows it. */
async function* eventsIn(chunks: AsyncIterable<OpenAiChunk>): AsyncGenerator<CompletionEvent> {
  let finish: ServerFinish | undefined
  let reasoned = 0
  const calls = new Map<number, ToolCall>()
  for await (const { choices, usage } of chunks) {
    const { delta, text, logprobs, finish_reason: reason } = choices?.[0] ?? {}
    if (delta?.refusal) throw new EspalierError("model", "The model refused to answer.")
    const streamed = delta?.reasoning || delta?.reasoning_content ? 1 : 0
    const reasoningTokens = Math.max(streamed, (usage?.completion_tokens_details?.reasoning_tokens ?? 0) - reasoned)
    reasoned += reasoningTokens
    if (reasoningTokens > 0) yield { reasoningTokens }
    yield* tokensIn(delta?.content ?? text ?? "", logprobs?.content)
    for (const part of delta?.tool_calls ?? []) addToCalls(calls, part)
    if (reason === "length") finish = { finish: reason }
    else if (reason === "stop" || reason === "tool_calls") finish = { finish: "end" }
    else if (reason) {
      throw new ServerError("model", `The server ended the answer early: ${reason}.`, { transient: reason === "error" })
    }
  }
  if (finish) yield calls.size > 0 ? { ...finish, calls: [...calls.values()] } : finish
}
