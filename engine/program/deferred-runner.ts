import { forwarding, invoke, RUNNER_CALLS, type Runner } from "./runner.ts"

/** A runner that asks `load` for the real one at each call, so that a model need not load before its first use. */
export function deferredRunner(load: (signal?: AbortSignal) => Promise<Runner>): Runner {
  return forwarding(RUNNER_CALLS, async (call, options) => invoke(await load(options.signal), call, options))
}
