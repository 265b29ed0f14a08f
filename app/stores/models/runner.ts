import { EspalierError } from "../../../engine/errors.ts"
import { deferredRunner } from "../../../engine/program/deferred-runner.ts"
import type { Runner } from "../../../engine/program/runner.ts"
import type { Model } from "./lifecycle.ts"

/** The person said no to the model's download, or cancelled its loading. */
export class Declined extends EspalierError {
  constructor(message: string) {
    super("model", message)
  }
}

/** How a run's wait for its model went. */
export interface Wait {
  ms: number
  /** Why the model did not come. */
  failure?: unknown
}

/** A runner for one run, on the chosen model. That loads at first use, and so does all the code that it takes. */
export function createModelRunner(): { runner: Runner; wait: Readonly<Wait> } {
  const wait: Wait = { ms: 0 }
  let countedUntil = 0
  let current: { model: Model; runner: Runner } | undefined

  const runner = deferredRunner(async (signal) => {
    const from = Date.now()
    try {
      const model = await (await import("./lifecycle.ts")).loadModel(signal)
      if (current?.model !== model) current = { model, runner: model.runner() }
      return current.runner
    } catch (error) {
      wait.failure ??= error
      throw error
    } finally {
      // Forks wait side by side.
      const now = Date.now()
      wait.ms += now - Math.max(from, countedUntil)
      countedUntil = now
    }
  })
  return { runner, wait }
}
