import { EspalierError } from "../errors.ts"
import { listAt, pick } from "../http/json.ts"
import { fetchJson, HttpError, type Access } from "./api-client.ts"
import { llamaCppApi } from "./llama-cpp.ts"
import { openaiApi } from "./openai-api.ts"
import { SERVER_KINDS, type Server, type ServerKind } from "./server.ts"

export interface ServerSettings extends Access {
  /** May be left out where the server has only one. */
  model?: string
  /** By default it is told from the server's list of models. Any server that is not known is taken for `openai`. */
  kind?: ServerKind
  /** For a server that does not report its own. */
  contextLength?: number
}

interface Listed {
  id: string
  owned_by?: string
  max_model_len?: number
}

const OWNERS = new Map<unknown, ServerKind>([
  ["llamacpp", "llama.cpp"],
  ["vllm", "vllm"],
  ["library", "ollama"],
])

/** Ollama cuts a prompt that passes its default context, and does not say so. */
const ASSUMED_CONTEXT = { ollama: 4096, other: 128_000 }

/** Finds out what the server is and what it serves. */
export async function connect(settings: ServerSettings, signal?: AbortSignal): Promise<Server> {
  const access = { ...settings, url: apiAddress(settings.url), key: checkKey(settings.key) }
  if (settings.kind !== undefined && !SERVER_KINDS.includes(settings.kind)) {
    throw new EspalierError("invalid-argument", `A server's kind must be one of ${SERVER_KINDS.join(", ")}.`)
  }
  const listed = await listModels(access, signal)
  const model = settings.model || (listed.length === 1 ? listed[0].id : "")
  if (!model) {
    const names = listed.slice(0, 8).map(({ id }) => id)
    const advice = names.length > 0 ? `, such as ${names.join(", ")}` : ". It lists none"
    throw new EspalierError("invalid-argument", `Name one of the server's models${advice}.`)
  }

  const kind = settings.kind ?? listed.map(({ owned_by }) => OWNERS.get(owned_by)).find(Boolean) ?? "openai"
  const reported =
    kind === "llama.cpp"
      ? await llamaContextLength(access, model, signal)
      : listed.find(({ id }) => id === model)?.max_model_len
  return {
    kind,
    model,
    contextLength: reported || settings.contextLength || ASSUMED_CONTEXT[kind === "ollama" ? kind : "other"],
    generate: kind === "llama.cpp" ? llamaCppApi(access, model) : openaiApi(access, kind, model),
  }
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

async function listModels(access: ServerSettings, signal?: AbortSignal): Promise<Listed[]> {
  try {
    const reply = await fetchJson(access, "models", undefined, signal)
    return listAt(reply, "data").filter((entry): entry is Listed => typeof pick(entry, "id") === "string")
  } catch (error) {
    // Some gateways, and some keys, can chat but not list.
    if (!(error instanceof HttpError && [403, 404, 405].includes(error.status))) throw error
    if (access.model) return []
    throw new EspalierError("model", `${error.message} Check the address, or name a model: ${access.url} lists none.`)
  }
}

async function llamaContextLength(access: Access, model: string, signal?: AbortSignal): Promise<number | undefined> {
  type Props = { default_generation_settings?: { n_ctx?: number } }
  const props = await fetchJson<Props>(access, `../props?model=${encodeURIComponent(model)}`, undefined, signal)
  return props.default_generation_settings?.n_ctx
}
