import { isHubName } from "../engine/models/hub/address.ts"
import type { Notebook } from "../engine/notebook/notebook.ts"
import { deferredRunner } from "../engine/program/deferred-runner.ts"
import type { Runner } from "../engine/program/runner.ts"
import type { WorkspaceHost } from "../engine/workspace/host.ts"
import { modelsInTurn } from "../engine/workspace/models-in-turn.ts"
import { localModels } from "./local-model.ts"
import { DEFAULT_CPU_MODEL } from "./models/cpu.ts"
import { isHubGguf } from "./models/gguf/hub.ts"
import type { Arguments, Options } from "./options.ts"
import { SERVER_OPTIONS, serverModels, UNNAMED_MODEL } from "./server-model.ts"
import { inert, type Terminal } from "./terminal.ts"

export const MODEL_OPTIONS = {
  model: {
    value: "ID_OR_FOLDER",
    help: `A hub name, folder, URL, FILE.gguf or NAME:Q4_K_M (default: the notebook's, or ${DEFAULT_CPU_MODEL})`,
  },
  context: { value: "TOKENS", help: "The context's length (default 8192, if the model has that)" },
  threads: { value: "N", help: "Threads that compute (default: half of the cores)" },
  seed: { value: "N", help: "For the spans that name no seed (default: random)" },
  ...SERVER_OPTIONS,
} satisfies Options

export interface Model {
  name: string
  /** From --seed. */
  seed?: number
  /** A runner for one run of the notebook, on this model or an `other`. A model loads at its first use. */
  runner(other?: string): Runner
  /** A workspace's. Without a name, it loads this model. */
  loadModel: WorkspaceHost["loadModel"]
}

type ModelArguments = Arguments<keyof typeof MODEL_OPTIONS>

/** Loads the models of a server, or else in this process, where they share the memory. */
export function modelLoader(args: ModelArguments, terminal: Terminal): Model["loadModel"] {
  const contextLength = args.integer("context", 1, 1 << 20)
  return modelsInTurn((args.has("server") ? serverModels : localModels)(args, contextLength, terminal))
}

/** The last that the command names. */
export function chooseModel(...given: Parameters<typeof chooseModels>): Model {
  return chooseModels(...given).at(-1)!
}

/** Each that the command names, or else the default. */
export function chooseModels(
  args: ModelArguments,
  notebook: Notebook,
  terminal: Terminal,
  load = modelLoader(args, terminal),
): Model[] {
  const seed = args.integer("seed", 0, 2 ** 32 - 1)
  const suggestion = notebook.model
  const fallback = args.has("server")
    ? undefined
    : suggestion && (isHubName(suggestion) || isHubGguf(suggestion))
      ? suggestion
      : DEFAULT_CPU_MODEL
  let standIn = !args.has("model") && fallback && suggestion && suggestion !== fallback

  return (args.has("model") ? [...new Set(args.all("model"))] : [fallback]).map((own) => {
    const loadModel: Model["loadModel"] = (other, signal) => {
      if (standIn && other === undefined) {
        terminal.stderr.write(`${inert(suggestion!)} is not a model for the CPU, so ${own} stands in.\n`)
        standIn = false
      }
      return load(other ?? own, signal)
    }
    function runner(other?: string): Runner {
      let made: Promise<Runner> | undefined
      return deferredRunner(() => (made ??= loadModel(other).then((model) => model.runner())))
    }
    return { name: own ?? UNNAMED_MODEL, seed, runner, loadModel }
  })
}
