import { EspalierError } from "../errors.ts"
import { emptyState, type State } from "../program/index.ts"
import { turnsWithout } from "../program/prompt-parts.ts"
import type { Runner } from "../program/runner.ts"
import { runTemplate } from "../template/index.ts"
import { TokenBudget } from "./budget.ts"
import { connect, type ServerSettings } from "./connect.ts"
import { RequestQueue } from "./queue.ts"
import { scoreOnServer, scorerOf } from "./score.ts"
import type { Server } from "./server.ts"
import { appendOnServer } from "./tool-turns.ts"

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
    append: (request, options = {}) => appendOnServer({ server, budget: left, queue }, request, options),
    async score({ context, without, ...request }, { signal } = {}) {
      const given = without ? turnsWithout(context.turns, without) : context.turns
      const turns = given.length > 0 ? given : [{ role: null, content: "" }]
      const scorer = scorerOf(server, turns, "rank() and explain()")
      const scoring = { scorer, contextLength: server.contextLength, queue, budget: left }
      return queue.run((signal) => scoreOnServer(scoring, turns, request, signal), signal)
    },
    best: () =>
      Promise.reject(new EspalierError("unsupported", "A server cannot run the search of best(). Use a local model.")),
    contextLength: () => Promise.resolve(server.contextLength),
    concurrency: () => Promise.resolve(queue.concurrency),
  }
}
