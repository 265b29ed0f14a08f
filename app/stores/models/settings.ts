import { isHubName, SERVER_KINDS } from "../../../engine/models/index.ts"
import type { ServerKind } from "../../../engine/remote/index.ts"
import { setting } from "../../ui/setting.ts"

/** A model as the user named it. For `cpu`, and with a `library`, `name` is a hub name or the address of a folder. */
export interface ModelChoice {
  kind: "webllm" | "cpu" | "server"
  name: string
  /** For own weights on the GPU: a listed model or an address. It is code, so it is set only here, by the user. */
  library?: string
}

export interface ServerAccess {
  url: string
  key?: string
  model?: string
  /** In tokens, for one run of a cell. */
  budget?: number
  /** Without one, the server's list of models tells it. */
  serverKind?: ServerKind
  /** In tokens, for a server that does not report its own. */
  serverContext?: number
}

export interface ModelSettings {
  /** Without one, the page chooses. */
  choice?: ModelChoice
  contextLength: number
  /** Stands in for https://huggingface.co. */
  mirror?: string
  /** Stands in for the folder on GitHub that holds WebLLM's model libraries. */
  libraryMirror?: string
  /** Takes the 32-bit build even where the adapter has 16-bit floats. */
  always32Bit?: boolean
  server?: ServerAccess
}

export const CONTEXT_LENGTH = { min: 256, default: 4096, max: 131_072 }

const VERSION = 1

export const storedSettings = setting("models", parseSettings)

export function saveSettings(settings: ModelSettings): void {
  storedSettings.write({ version: VERSION, ...settings })
}

/** Keeps each field that makes sense. A later version's record is read for the fields that this one knows. */
export function parseSettings(stored: unknown): ModelSettings {
  const { choice, contextLength, mirror, libraryMirror, always32Bit, server } = fieldsOf(stored)
  return {
    choice: parseChoice(choice),
    contextLength: isContextLength(contextLength) ? contextLength : CONTEXT_LENGTH.default,
    mirror: isAddress(mirror) ? mirror : undefined,
    libraryMirror: isAddress(libraryMirror) ? libraryMirror : undefined,
    always32Bit: always32Bit === true || undefined,
    server: parseServer(server),
  }
}

function parseChoice(stored: unknown): ModelChoice | undefined {
  const { kind, name, library } = fieldsOf(stored)
  if ((kind !== "webllm" && kind !== "cpu" && kind !== "server") || typeof name !== "string") return undefined
  if (library === undefined) return { kind, name }
  const isLibrary = isAddress(library) || (typeof library === "string" && /^[\w.-]+$/.test(library))
  return kind === "webllm" && isLibrary && (isHubName(name) || isAddress(name)) ? { kind, name, library } : undefined
}

export function parseServer(stored: unknown): ServerAccess | undefined {
  const { url, key, model, budget, serverKind, serverContext } = fieldsOf(stored)
  const text = (value: unknown): string | undefined => (typeof value === "string" && value) || undefined
  if (!isAddress(url)) return undefined
  return {
    url,
    key: text(key),
    model: text(model),
    budget: typeof budget === "number" && budget >= 1 ? budget : undefined,
    serverKind: SERVER_KINDS.find((kind) => kind === serverKind),
    serverContext:
      Number.isSafeInteger(serverContext) && Number(serverContext) >= 1 ? Number(serverContext) : undefined,
  }
}

export function isContextLength(value: unknown): value is number {
  return Number.isInteger(value) && Number(value) >= CONTEXT_LENGTH.min && Number(value) <= CONTEXT_LENGTH.max
}

export const ADDRESS_RULE = "an https:// address (http:// only for localhost)"

/** HTTPS, or plain HTTP on this machine: all that the page's policy lets it reach. */
export function isAddress(value: unknown): value is string {
  if (typeof value !== "string" || !URL.canParse(value)) return false
  const { protocol, hostname } = new URL(value)
  return protocol === "https:" || (protocol === "http:" && ["localhost", "127.0.0.1"].includes(hostname))
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return Object(value) as Record<string, unknown>
}
