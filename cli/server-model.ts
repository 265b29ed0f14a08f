import type { Runner } from "../engine/program/runner.ts"
import { DEFAULT_BUDGET } from "../engine/remote/budget.ts"
import { connect, remoteRunner, type Server } from "../engine/remote/index.ts"
import { SERVER_KINDS } from "../engine/remote/server.ts"
import { UsageError } from "./failure.ts"
import type { Arguments, Options } from "./options.ts"
import type { Terminal } from "./terminal.ts"

export const SERVER_OPTIONS = {
  server: { value: "URL", help: "Runs --model on this OpenAI-compatible server, with the key in ESPALIER_API_KEY" },
  "server-kind": { value: "KIND", help: `${SERVER_KINDS.join(", ")} (default: as the server says)` },
  budget: { value: "TOKENS", help: `What one run may send to the server and receive (default ${DEFAULT_BUDGET})` },
} satisfies Options

/** Connects at first use. Each call of the function that it resolves to gives a runner with a budget of its own. */
export function serverLoader(
  args: Arguments<keyof typeof SERVER_OPTIONS | "model" | "context">,
  { env }: Terminal,
): () => Promise<() => Runner> {
  const kind = SERVER_KINDS.find((known) => known === args.text("server-kind"))
  if (args.has("server-kind") && !kind) throw new UsageError(`--server-kind must be one of ${SERVER_KINDS.join(", ")}.`)
  const budget = args.integer("budget", 1, 2 ** 31)
  const contextLength = args.integer("context", 1, 1 << 20)
  const settings = {
    url: args.text("server")!,
    key: env.ESPALIER_API_KEY,
    model: args.text("model"),
    kind,
    contextLength,
  }
  let server: Server | undefined
  return async () => {
    const connected = (server ??= await connect(settings))
    return () => remoteRunner(connected, budget)
  }
}
