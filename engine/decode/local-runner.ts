import type { Backend } from "../models/backend.ts"
import type { Runner } from "../program/runner.ts"
import { Append } from "./append.ts"
import { scoreOptions } from "./score-options.ts"

/** The last job of each back end. Jobs take turns whole, so that concurrent forks do not thrash its cache. */
const lastJobs = new WeakMap<Backend, Promise<unknown>>()

/** Runs programs on a back end, token by token. */
export function localRunner(backend: Backend): Runner {
  function enqueue<Result>(job: () => Promise<Result>): Promise<Result> {
    const result = (lastJobs.get(backend) ?? Promise.resolve()).then(job)
    lastJobs.set(
      backend,
      result.then(
        () => {},
        () => {},
      ),
    )
    return result
  }
  return {
    append: (request, options = {}) => enqueue(() => new Append(backend, request, options).run()),
    score: (request, options) => enqueue(() => scoreOptions(backend, request, options?.signal)),
    contextLength: () => Promise.resolve(backend.contextLength),
  }
}
