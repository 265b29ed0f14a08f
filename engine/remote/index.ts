import { EspalierError } from "../errors.ts"
import { emptyState, type State } from "../program/index.ts"
import type { Runner } from "../program/runner.ts"
import { runTemplate } from "../template/index.ts"
import { RemoteAppend } from "./append.ts"
import { TokenBudget } from "./budget.ts"
import { connect, type ServerSettings } from "./connect.ts"
import { RequestQueue } from "./queue.ts"
import type { Server } from "./server.ts"

export { connect, type ServerSettings } from "./connect.ts"
export type { Server, ServerKind } from "./server.ts"

/** The empty state of a model on an OpenAI-compatible server. All states made from it share one `budget`. */
export async function startOnServer(
  settings: ServerSettings & { budget?: number; signal?: AbortSignal },
): Promise<State> {
  const { budget, signal } = settings
  return emptyState({ runner: remoteRunner(await connect(settings, signal), budget), signal, template: runTemplate })
}

/** A runner for one run on a server. It stops at `budget` tokens, counting those sent and those received. */
export function remoteRunner(server: Server, budget?: number): Runner {
  const left = new TokenBudget(budget)
  const { queue = new RequestQueue() } = server
  return {
    append: async (request, options = {}) => new RemoteAppend(server, left, request, options).run(queue),
    score: () =>
      Promise.reject(
        new EspalierError(
          "unsupported",
          "A server cannot score the options of rank(). Use a local model, or select().",
        ),
      ),
    contextLength: () => Promise.resolve(server.contextLength),
  }
}
