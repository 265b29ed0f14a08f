import { EspalierError } from "../errors.ts"
import { fetchJson, HttpError, type Access } from "./http.ts"
import { llamaCppApi } from "./llama-cpp.ts"
import { openaiApi } from "./openai-api.ts"
import type { Server, ServerKind } from "./server.ts"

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
  if (!URL.canParse(settings.url) || !/^https?:/.test(settings.url)) {
    throw new EspalierError("invalid-argument", "A server's address must start with http:// or https://.")
  }
  const access =
    new URL(settings.url).pathname === "/" ? { ...settings, url: new URL("/v1", settings.url).href } : settings
  const listed = await listModels(access, signal)
  const model = settings.model || (listed.length === 1 ? listed[0].id : "")
  if (!model) {
    const names = listed.slice(0, 8).map(({ id }) => id)
    throw new EspalierError(
      "invalid-argument",
      `Name one of the server's models, such as ${names.join(", ") || "its default"}.`,
    )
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

async function listModels(access: ServerSettings, signal?: AbortSignal): Promise<Listed[]> {
  try {
    const { data } = await fetchJson<{ data?: Listed[] }>(access, "models", undefined, signal)
    return Array.isArray(data) ? data : []
  } catch (error) {
    // Some gateways, and some keys, can chat but not list.
    if (access.model && error instanceof HttpError && [403, 404, 405].includes(error.status)) return []
    throw error
  }
}

async function llamaContextLength(access: Access, model: string, signal?: AbortSignal): Promise<number | undefined> {
  type Props = { default_generation_settings?: { n_ctx?: number } }
  const props = await fetchJson<Props>(access, `../props?model=${encodeURIComponent(model)}`, undefined, signal)
  return props.default_generation_settings?.n_ctx
}
