import { EspalierError, messageOf } from "../engine/errors.ts"
import { DEFAULT_BUDGET } from "../engine/remote/budget.ts"
import { apiAddress } from "../engine/remote/connect.ts"
import { connect, remoteRunner } from "../engine/remote/index.ts"
import { DEFAULT_CONCURRENCY, MAX_CONCURRENCY } from "../engine/remote/queue.ts"
import { SERVER_KINDS } from "../engine/remote/server.ts"
import type { LoadedModel } from "../engine/workspace/host.ts"
import type { ModelLoader } from "../engine/workspace/models-in-turn.ts"
import { UsageError } from "./failure.ts"
import type { Arguments, Options } from "./options.ts"
import type { Terminal } from "./terminal.ts"

/** What the server's own choice is called. */
export const UNNAMED_MODEL = "a served model"

export const SERVER_OPTIONS = {
  server: { value: "URL", help: "Runs --model on this OpenAI-compatible server, with the key in ESPALIER_API_KEY" },
  "server-kind": { value: "KIND", help: `${SERVER_KINDS.join(", ")} (default: as the server says)` },
  budget: { value: "TOKENS", help: `What one run may send to the server and receive (default ${DEFAULT_BUDGET})` },
  concurrency: {
    value: "N",
    help: `Requests open on the server at once (default ${DEFAULT_CONCURRENCY}, or what llama.cpp or Ollama takes)`,
  },
} satisfies Options

/** The models of one server. Each run has a budget of its own. */
export function serverModels(
  args: Arguments<keyof typeof SERVER_OPTIONS>,
  contextLength: number | undefined,
  { env }: Terminal,
): ModelLoader {
  const kind = SERVER_KINDS.find((known) => known === args.text("server-kind"))
  if (args.has("server-kind") && !kind) throw new UsageError(`--server-kind must be one of ${SERVER_KINDS.join(", ")}.`)
  const budget = args.integer("budget", 1, 2 ** 31)
  const settings = {
    url: checkAddress(args.text("server")!),
    key: env.ESPALIER_API_KEY,
    kind,
    contextLength,
    concurrency: args.integer("concurrency", 1, MAX_CONCURRENCY),
  }
  const connected = new Map<string | undefined, LoadedModel>()
  return {
    async load(model) {
      if (connected.has(model)) return connected.get(model)!
      const server = await connect({ ...settings, model }).catch(blameServer)
      const fingerprint = JSON.stringify([settings.url, server.kind, server.model, server.contextLength])
      // Forks may have connected side by side, and must share one queue.
      if (!connected.has(model)) {
        connected.set(model, { name: model ?? UNNAMED_MODEL, fingerprint, runner: () => remoteRunner(server, budget) })
      }
      return connected.get(model)!
    },
    unload() {},
    fitsBeside: () => true,
  }
}

function checkAddress(given: string): string {
  try {
    return apiAddress(given)
  } catch (cause) {
    throw new UsageError(`--server: ${messageOf(cause)}`, { cause })
  }
}

/** The connection is made from within a cell, which is not at fault if it fails. */
function blameServer(cause: unknown): never {
  throw new EspalierError("model", messageOf(cause), { cause })
}
