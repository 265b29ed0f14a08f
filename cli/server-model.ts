import { EspalierError, messageOf } from "../engine/errors.ts"
import type { Runner } from "../engine/program/runner.ts"
import { DEFAULT_BUDGET } from "../engine/remote/budget.ts"
import { apiAddress } from "../engine/remote/connect.ts"
import { connect, remoteRunner, type Server } from "../engine/remote/index.ts"
import { DEFAULT_CONCURRENCY, MAX_CONCURRENCY } from "../engine/remote/queue.ts"
import { SERVER_KINDS } from "../engine/remote/server.ts"
import { UsageError } from "./failure.ts"
import type { Arguments, Options } from "./options.ts"
import type { Terminal } from "./terminal.ts"

export const SERVER_OPTIONS = {
  server: { value: "URL", help: "Runs --model on this OpenAI-compatible server, with the key in ESPALIER_API_KEY" },
  "server-kind": { value: "KIND", help: `${SERVER_KINDS.join(", ")} (default: as the server says)` },
  budget: { value: "TOKENS", help: `What one run may send to the server and receive (default ${DEFAULT_BUDGET})` },
  concurrency: {
    value: "N",
    help: `Requests open on the server at once (default ${DEFAULT_CONCURRENCY}, or what llama.cpp or Ollama takes)`,
  },
} satisfies Options

export interface ModelSource {
  name: string
  /** Loads or connects, once. The function that it gives makes a runner for one run. */
  load: () => Promise<() => Runner>
}

/** Each run has a budget of its own. */
export function serverSource(
  args: Arguments<keyof typeof SERVER_OPTIONS | "model">,
  contextLength: number | undefined,
  { env }: Terminal,
): ModelSource {
  const kind = SERVER_KINDS.find((known) => known === args.text("server-kind"))
  if (args.has("server-kind") && !kind) throw new UsageError(`--server-kind must be one of ${SERVER_KINDS.join(", ")}.`)
  const budget = args.integer("budget", 1, 2 ** 31)
  const settings = {
    url: checkAddress(args.text("server")!),
    key: env.ESPALIER_API_KEY,
    model: args.text("model"),
    kind,
    contextLength,
    concurrency: args.integer("concurrency", 1, MAX_CONCURRENCY),
  }
  let server: Server | undefined
  async function load(): Promise<() => Runner> {
    const connected = (server ??= await connect(settings).catch(blameServer))
    return () => remoteRunner(connected, budget)
  }
  return { name: settings.model ?? "a served model", load }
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
