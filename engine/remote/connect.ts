import { EspalierError } from "../errors.ts"
import { listAt, pick } from "../json.ts"
import { fetchJson, type ApiAccess } from "./api-client.ts"
import { connectLlamaCpp } from "./llama-cpp.ts"
import { connectOllama } from "./ollama.ts"
import { chatOnlyFields, openaiApi } from "./openai.ts"
import { DEFAULT_RETRIES, MAX_CONCURRENCY, RequestQueue } from "./queue.ts"
import { hasStatus } from "./server-error.ts"
import { SERVER_KINDS, type Server, type ServerKind } from "./server.ts"
import { vllmFields, vllmScorer } from "./vllm.ts"

export interface ServerSettings extends ApiAccess {
  /** May be left out where the server has only one. */
  model?: string
  /** By default it is told from the server's list of models. Any server that is not known is taken for `openai`. */
  kind?: ServerKind
  /** For a server that does not report its own. Ollama loads the model with it. */
  contextLength?: number
  /** How many requests may be open at once: by default llama.cpp's slots, 2 on Ollama, and 8 elsewhere. */
  concurrency?: number
  /** How often a request is sent again after a 429, a server error or a dropped connection. 5 by default. */
  retries?: number
}

interface ListedModel {
  id: string
  owned_by?: string
  /** The context's length, as vLLM, OpenRouter and Groq each call it. */
  max_model_len?: number
  context_length?: number
  context_window?: number
}

/** Ollama's is its smallest default, since its OpenAI-compatible route cuts a longer prompt without a word. */
const ASSUMED_CONTEXT = { ollama: 4096, other: 128_000 }
/** Ollama answers one request at a time by default, and one that waits there looks like a silent server. */
const OLLAMA_CONCURRENCY = 2
/** A wrong address should be reported soon. */
const MAX_RETRIES_TO_CONNECT = 2

/** Finds out what the server is and what it serves. */
export async function connect(settings: ServerSettings, signal?: AbortSignal): Promise<Server> {
  const access = { ...settings, url: apiAddress(settings.url), key: checkKey(settings.key) }
  if (settings.kind !== undefined && !SERVER_KINDS.includes(settings.kind)) {
    throw new EspalierError("invalid-argument", `A server's kind must be one of ${SERVER_KINDS.join(", ")}.`)
  }
  checkCount("concurrency", settings.concurrency, 1, MAX_CONCURRENCY)
  checkCount("retries", settings.retries, 0, 100)
  const retries = Math.min(settings.retries ?? DEFAULT_RETRIES, MAX_RETRIES_TO_CONNECT)
  return new RequestQueue(1, retries).retry(() => identify(access, signal), signal)
}

async function identify(settings: ServerSettings, signal?: AbortSignal): Promise<Server> {
  const listed = await listModels(settings, signal)
  const model = settings.model || (listed.length === 1 ? listed[0].id : "")
  if (!model) {
    const names = listed.slice(0, 8).map(({ id }) => id)
    const advice = names.length > 0 ? `, such as ${names.join(", ")}` : ". It lists none"
    throw new EspalierError("invalid-argument", `Name one of the server's models${advice}.`)
  }

  const kind = settings.kind ?? kindOf(listed)
  const entry = listed.find(({ id }) => id === model)
  const contextLength =
    (entry?.max_model_len ?? entry?.context_length ?? entry?.context_window) ||
    settings.contextLength ||
    ASSUMED_CONTEXT[kind === "ollama" ? kind : "other"]
  const usesLlamaCpp = ["llama.cpp", "ollama"].includes(kindOf(listed))
  const apis: Record<ServerKind, () => Promise<Pick<Server, "generate"> & Partial<Server & ServerSettings>>> = {
    openai: async () => ({ generate: openaiApi(settings, model, chatOnlyFields(usesLlamaCpp)) }),
    vllm: async () => ({
      generate: openaiApi(settings, model, vllmFields(settings, model, contextLength)),
      scorer: vllmScorer(settings, model),
    }),
    ollama: async () => ({ ...(await connectOllama(settings, model, signal)), concurrency: OLLAMA_CONCURRENCY }),
    "llama.cpp": () => connectLlamaCpp(settings, model, signal),
  }
  const { concurrency, ...api } = await apis[kind]()
  const queue = new RequestQueue(settings.concurrency ?? concurrency, settings.retries)
  return { ...api, kind, model, contextLength: api.contextLength || contextLength, queue }
}

function kindOf(listed: ListedModel[]): ServerKind {
  const owners = new Set(listed.map(({ owned_by }) => owned_by))
  if (owners.has("llamacpp")) return "llama.cpp"
  if (owners.has("vllm")) return "vllm"
  // Ollama's names are [host/][owner/]name:tag, where the owner is "library" if it is left out.
  const isOllamaName = ({ id, owned_by }: ListedModel): boolean =>
    owned_by !== undefined && /([^/]+)\/[^/]+:[^/]+$/.exec(id)?.[1] === owned_by
  return owners.has("library") || (listed.length > 0 && listed.every(isOllamaName)) ? "ollama" : "openai"
}

function checkCount(name: string, value: number | undefined, min: number, max: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= min && value <= max)) return
  throw new EspalierError("invalid-argument", `${name} must be a whole number from ${min} to ${max}, not ${value}.`)
}

/** The base of a server's API, from its bare address or from that of a route. */
export function apiAddress(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new EspalierError("invalid-argument", "A server's address must start with http:// or https://.")
  }
  if (url.username || url.password) {
    throw new EspalierError("invalid-argument", "A server's address cannot hold a password. Give it as the key.")
  }
  return url.origin + (url.pathname.replace(/(\/chat)?(\/completions|\/models)?\/*$/, "") || "/v1")
}

/** `fetch` would refuse such a key as a header, in the way that it fails when the server is down. */
function checkKey(key = ""): string {
  if (/^[ -~]*$/.test(key.trim())) return key.trim()
  throw new EspalierError("invalid-argument", "The key has a character that is not plain ASCII. Copy it again.")
}

async function listModels(access: ServerSettings, signal?: AbortSignal): Promise<ListedModel[]> {
  try {
    const reply = await fetchJson(access, "models", undefined, signal)
    return listAt(reply, "data").filter((entry): entry is ListedModel => typeof pick(entry, "id") === "string")
  } catch (error) {
    // Some gateways, and some keys, can chat but not list.
    if (!hasStatus(error, 403, 404, 405)) throw error
    if (access.model) return []
    throw new EspalierError("model", `${error.message} Check the address, or name a model: ${access.url} lists none.`)
  }
}
