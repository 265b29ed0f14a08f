import { isOnlyText } from "../grammar/nodes.ts"
import type { Backend } from "../models/backend.ts"
import type { Runner } from "../program/runner.ts"
import { LocalAppend } from "./append.ts"
import { beamSearch } from "./beam-search.ts"
import { JobQueue } from "./job-queue.ts"
import { scoreOptions } from "./score-options.ts"
import { listTools } from "./tool-turns.ts"

/** Runners on one back end share its queue. */
const queues = new WeakMap<Backend, JobQueue>()

/** Runs programs on a back end, token by token. */
export function localRunner(backend: Backend): Runner {
  const queue = queues.get(backend) ?? new JobQueue()
  queues.set(backend, queue)
  return {
    append(request, options = {}) {
      const { context, tools } = request
      if (tools) return Promise.resolve().then(() => listTools(context, tools, backend))
      const run = (): ReturnType<LocalAppend["run"]> => new LocalAppend(backend, request, options).run()
      // Text is only tokenized, so it need not wait for the model.
      return isOnlyText(request.grammar) ? Promise.resolve().then(run) : queue.add(run)
    },
    score: (request, options) => queue.add(() => scoreOptions(backend, request, options?.signal)),
    best: (request, options) => queue.add(() => beamSearch(backend, request, options?.signal)),
    contextLength: () => Promise.resolve(backend.contextLength),
    concurrency: () => Promise.resolve(1),
  }
}
