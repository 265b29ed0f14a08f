import type { Runner } from "./runner.ts"

/** A runner that asks `load` for the real one at each call, so that a model need not load before its first use. */
export function deferredRunner(load: (signal?: AbortSignal) => Promise<Runner>): Runner {
  return {
    append: async (request, options) => (await load(options?.signal)).append(request, options),
    score: async (request, options) => (await load(options?.signal)).score(request, options),
    contextLength: async () => (await load()).contextLength(),
  }
}
