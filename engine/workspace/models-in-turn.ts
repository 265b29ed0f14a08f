// Several models in one notebook, where memory may not hold them all.
import { throwIfAborted } from "../errors.ts"
import { forwarding, invoke, RUNNER_CALLS, type Runner } from "../program/runner.ts"
import type { LoadedModel } from "./host.ts"

/** Undefined is the notebook's own model. */
export type ModelName = string | undefined

export interface ModelLoader<Model extends LoadedModel = LoadedModel> {
  /** It is asked at each use, and should load once, until `unload`. */
  load: (name: ModelName, signal?: AbortSignal) => Promise<Model>
  unload(name: ModelName): unknown
  fitsBeside(name: ModelName, others: ModelName[]): boolean
}

const POLL_MS = 20

/** A host's `loadModel`. A model that does not fit takes the place of others, each once it has no call under way. */
export function modelsInTurn<Model extends LoadedModel>(loader: ModelLoader<Model>): ModelLoader<Model>["load"] {
  /** The models in memory, each with how many are using it. */
  const users = new Map<ModelName, number>()
  const wrapped = new WeakMap<Model, Model>()
  let unloading: unknown

  async function use<Result>(
    name: ModelName,
    signal: AbortSignal | undefined,
    work: (model: Model) => Result | Promise<Result>,
  ): Promise<Result> {
    while (!users.has(name) && users.size > 0 && !loader.fitsBeside(name, [...users.keys()])) {
      // Between two calls of one program the other model looks idle only within a task, so it is not cut short.
      await new Promise((resolve) => setTimeout(resolve, POLL_MS))
      throwIfAborted(signal)
      const idle = users.has(name) ? undefined : [...users].find(([, count]) => count === 0)
      if (idle && users.delete(idle[0])) unloading = Promise.allSettled([unloading, loader.unload(idle[0])])
    }
    users.set(name, (users.get(name) ?? 0) + 1)
    try {
      await unloading
      return await work(await loader.load(name, signal))
    } finally {
      users.set(name, users.get(name)! - 1)
    }
  }

  /** Its model may have been unloaded since the last call. */
  function runnerFor(name: ModelName): Runner {
    const runners = new WeakMap<LoadedModel, Runner>()
    return forwarding(RUNNER_CALLS, (call, options) =>
      use(name, options.signal, (model) => {
        if (!runners.has(model)) runners.set(model, model.runner())
        return invoke(runners.get(model)!, call, options)
      }),
    )
  }

  return (name, signal) =>
    use(name, signal, (model) => {
      if (!wrapped.has(model)) wrapped.set(model, { ...model, runner: () => runnerFor(name) })
      return wrapped.get(model)!
    })
}
