import type { Runner } from "../../engine/program/runner.ts"

/** Runs on the chosen model, which loads at first use. So does all the code that this takes. */
export const modelRunner: Runner = {
  append: async (request, options) => (await loadedRunner(options?.signal)).append(request, options),
  score: async (request, options) => (await loadedRunner(options?.signal)).score(request, options),
  contextLength: async () => (await loadedRunner()).contextLength(),
}

async function loadedRunner(signal?: AbortSignal): Promise<Runner> {
  return (await import("./lifecycle.ts")).loadModel(signal)
}
