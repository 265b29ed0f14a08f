import { deferredRunner } from "../../engine/program/deferred-runner.ts"
import type { Runner } from "../../engine/program/runner.ts"
import type { Model } from "./lifecycle.ts"

/** A runner for one run, on the chosen model. That loads at first use, and so does all the code that it takes. */
export function createModelRunner(): Runner {
  let current: { model: Model; runner: Runner } | undefined
  return deferredRunner(async (signal) => {
    const model = await (await import("./lifecycle.ts")).loadModel(signal)
    if (current?.model !== model) current = { model, runner: model.runner() }
    return current.runner
  })
}
