// Ollama. Its chat route closes a half-written turn on many models, trims it on others, and silently cuts a long
// prompt. So where Ollama will show its rendered prompt, a turn is continued from that, on its own routes.
import { EspalierError } from "../errors.ts"
import { callsIn, type ToolCall } from "../program/messages.ts"
import { ABILITIES } from "./abilities.ts"
import { fetchIfOffered, fetchJson, fetchLines, type ApiAccess } from "./api-client.ts"
import { forLlamaCpp } from "./llama-cpp-schema.ts"
import { samplerOptions } from "./llama-cpp.ts"
import { tokensIn, type LogprobEntry } from "./logprobs.ts"
import { narrowedTools, toMessage } from "./messages.ts"
import { llamaCppFormat, openaiApi, type ExtraFields } from "./openai.ts"
import type { CompletionRequest, Server } from "./server.ts"

interface OllamaAccess extends ApiAccess {
  /** The context to load the model with. */
  contextLength?: number
}

/** A line from /api/chat, which has `message`, or from /api/generate, which has `response`. */
interface OllamaLine {
  message?: { content?: string; thinking?: string; tool_calls?: OllamaCall[] }
  response?: string
  logprobs?: LogprobEntry[]
  done?: boolean
  done_reason?: string
  eval_count?: number
  _debug_info?: { rendered_template?: string }
}

interface OllamaCall {
  id?: string
  function: { name: string; arguments?: object }
}

/** From /api/show. */
interface OllamaModel {
  capabilities?: string[]
  renderer?: string
  modelfile?: string
  template?: string
  parameters?: string
  /** Set for a model that runs in Ollama's cloud. */
  remote_host?: string
  model_info?: Record<string, unknown>
}

interface LoadedModels {
  models?: { name?: string; context_length?: number }[]
}

const PENALTIES = ["repetitionPenalty", "presencePenalty", "frequencyPenalty"] as const
/** Stands for the half-written turn while the template is rendered. */
const PLACEHOLDER = "\uE000turn\uE000"
/** Without these, a model thinks first, and Ollama drops what does not fit in the context. */
const EXACT = { think: false, truncate: false, shift: false }

/** An Ollama that does not know the first field generates instead, so it is held to one token. */
function renderOnly({ contextLength }: OllamaAccess): object {
  return { _debug_render_only: true, stream: false, options: { num_predict: 1, num_ctx: contextLength }, ...EXACT }
}

/** Loads the model, since only then does Ollama know its context's length. */
export async function connectOllama(
  access: OllamaAccess,
  model: string,
  signal?: AbortSignal,
): Promise<Pick<Server, "generate" | "abilities"> & { contextLength?: number }> {
  const ask = <Value>(route: string, body?: object): Promise<Value | undefined> =>
    fetchIfOffered<Value>(access, `../api/${route}`, body && { model, ...body }, signal)

  // A gateway may pass on only the OpenAI-compatible routes.
  const hasOwnRoutes = Array.isArray((await ask<LoadedModels>("ps").catch(() => undefined))?.models)
  const details = hasOwnRoutes ? await ask<OllamaModel>("show", {}) : undefined
  const { version } = (hasOwnRoutes && (await ask<{ version?: string }>("version"))) || {}
  const ignored = ignoresPenalties(version, details) ? PENALTIES : []
  const continues = leavesTurnOpen(model, details)
  const label = `Ollama with ${model}`
  const tools = details?.capabilities?.includes("tools") ?? true
  const compatible = {
    generate: openaiApi(access, model, compatibleFields),
    abilities: { label, continues, tools, lacks: [...ABILITIES.ollama.lacks, ...ignored] },
  }
  if (!hasOwnRoutes) return compatible
  if (details?.remote_host) return { ...compatible, contextLength: trainedContext(details) }

  const rendered = await ask<OllamaLine>("generate", { prompt: PLACEHOLDER, raw: true, ...renderOnly(access) })
  const loaded = (await ask<LoadedModels>("ps"))?.models?.find(({ name = "" }) => withTag(name) === withTag(model))
  const configured = Number(/^num_ctx\s+(\d+)/m.exec(details?.parameters ?? "")?.[1])
  const contextLength = loaded?.context_length || configured || undefined
  if (rendered?._debug_info?.rendered_template !== PLACEHOLDER) {
    // This route cannot set the context, so the one that was given is taken on trust.
    return { ...compatible, contextLength: access.contextLength ?? contextLength }
  }
  return {
    generate: ollamaApi(access, model, contextLength),
    abilities: { label, tools, trims: false, completes: true, lacks: ["logitBias", ...ignored] },
    contextLength,
  }
}

function ollamaApi(access: OllamaAccess, model: string, contextLength?: number): Server["generate"] {
  async function promptFor(turns: CompletionRequest["turns"], signal?: AbortSignal): Promise<string> {
    const { role, content } = turns.at(-1)!
    if (role === null && content) return content
    // Ollama takes an empty prompt for a request to load the model.
    if (role === null) throw new EspalierError("unsupported", "Ollama cannot generate from no text at all.")
    const body = { model, messages: messagesOf(turns.with(-1, { role, content: PLACEHOLDER })), ...renderOnly(access) }
    const reply = await fetchJson<OllamaLine>(access, "../api/chat", body, signal)
    const rendered = reply._debug_info?.rendered_template ?? ""
    if (rendered.includes(PLACEHOLDER)) return rendered.slice(0, rendered.lastIndexOf(PLACEHOLDER)) + content
    throw new EspalierError("unsupported", `Ollama cannot continue a half-written turn: ${model}'s template drops it.`)
  }

  return async function* generate({ turns, schema, tools, maxTokens, sampling }, signal) {
    const { content } = turns.at(-1)!
    // The chat route takes an empty list of messages for a request to load the model.
    const isNewTurn = turns.length > 1 && content === ""
    const body = {
      model,
      ...(isNewTurn
        ? { messages: messagesOf(turns.slice(0, -1)) }
        : { prompt: await promptFor(turns, signal), raw: true }),
      ...EXACT,
      tools: offeredTools(tools),
      format: schema && forLlamaCpp(schema.schema),
      logprobs: true,
      top_logprobs: 10,
      // Left out, these would come from Ollama's defaults or the model's.
      options: {
        num_ctx: access.contextLength,
        num_predict: maxTokens,
        ...samplerOptions(sampling, contextLength),
      },
    }
    const calls: ToolCall[] = []
    for await (const line of fetchLines<OllamaLine>(
      access,
      `../api/${isNewTurn ? "chat" : "generate"}`,
      body,
      signal,
    )) {
      if (line.message?.thinking) yield { reasoningTokens: 1 }
      yield* tokensIn(line.message?.content ?? line.response ?? "", line.logprobs)
      for (const { id = "", function: call } of line.message?.tool_calls ?? []) {
        calls.push({
          id,
          type: "function",
          function: { name: call.name, arguments: JSON.stringify(call.arguments ?? {}) },
        })
      }
      if (!line.done) continue
      if (line.done_reason === "length" && (line.eval_count ?? maxTokens) < maxTokens) {
        throw new EspalierError("context-full", "The server's context is full.")
      }
      yield { finish: line.done_reason === "length" ? "length" : "end", ...(calls.length > 0 && { calls }) }
    }
  }
}

/** Its own route takes arguments as an object, and a result with its tool's name. */
function messagesOf(turns: CompletionRequest["turns"]): object[] {
  const messages = turns.map(toMessage)
  const names = new Map(callsIn(messages).map((call) => [call.id, call.function.name]))
  return messages.map(({ tool_calls, ...message }) => ({
    ...message,
    tool_name: names.get(message.tool_call_id!),
    tool_calls: tool_calls?.map(({ id, function: call }) => ({
      id,
      function: { name: call.name, arguments: JSON.parse(call.arguments) as object },
    })),
  }))
}

/** Ollama ignores `tool_choice`, so it is shown only the tools that may be called. */
function offeredTools(tools: CompletionRequest["tools"]): object[] | undefined {
  return tools && tools.choice !== "none" ? narrowedTools(tools) : undefined
}

const compatibleFields: ExtraFields = ({ maxTokens, schema, tools }) => ({
  tools: offeredTools(tools),
  max_tokens: maxTokens,
  reasoning_effort: "none",
  ...llamaCppFormat(schema),
})

/** Where the rendered prompt cannot be had: whether the chat route continues a last assistant message. */
function leavesTurnOpen(model: string, details: OllamaModel | undefined): boolean {
  if (!details) return !/gemma-?4|glm|nemotron/i.test(model)
  if (details.remote_host) return false
  const renderer = details.renderer || /^RENDERER (\S+)/m.exec(details.modelfile ?? "")?.[1]
  if (renderer) return /^(qwen|lfm2|cohere|laguna|olmo3$)/.test(renderer)
  // A template that loops over the messages has to single out the last.
  const { template = "" } = details
  return !template.includes(".Messages") || /\$last|slice \$\.Messages/.test(template)
}

/** Before version 0.30 these architectures ran on an engine of Ollama's own, which ignores the penalties. */
function ignoresPenalties(version = "", details?: OllamaModel): boolean {
  const ownEngine =
    /^(deepseek[2o]|gemma[34]|glm(4moelite|ocr)|gpt-?oss|laguna|lfm2|llama4|mistral3|mllama|nemotron_h|olmo3|qwen(25vl|3))/
  const minor = Number(/^0\.(\d+)/.exec(version)?.[1])
  return minor < 30 && ownEngine.test(String(details?.model_info?.["general.architecture"]))
}

function trainedContext({ model_info }: OllamaModel): number | undefined {
  return Number(Object.entries(model_info ?? {}).find(([key]) => key.endsWith(".context_length"))?.[1]) || undefined
}

/** Ollama ignores case in a name, and reads one with no tag as `:latest`. */
function withTag(name: string): string {
  return (/:[^/]*$/.test(name) ? name : `${name}:latest`).toLowerCase()
}
