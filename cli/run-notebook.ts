// The entry `espalier/notebook`: runs a notebook's file from a service or a test.
import { dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { ANY, checkSettings, COUNT, fail, type OptionRule } from "../engine/grammar/options.ts"
import { isPlainObject } from "../engine/grammar/parts.ts"
import { start, type Backend } from "../engine/index.ts"
import type { Notebook } from "../engine/notebook/notebook.ts"
import { toJsonText } from "../engine/program/json-text.ts"
import { linkOf, State } from "../engine/program/state.ts"
import type { WorkspaceHost } from "../engine/workspace/host.ts"
import { runNotebook as runCells } from "../engine/workspace/run-notebook.ts"
import { diskFiles } from "./files.ts"
import { terminalIndexer } from "./indexer.ts"
import { chooseModel, MODEL_OPTIONS, modelLoader } from "./model.ts"
import { diskModules } from "./modules.ts"
import { openNotebook } from "./notebook-file.ts"
import { Arguments } from "./options.ts"
import { diskSearch } from "./search.ts"
import { inert } from "./terminal.ts"

export { CellError } from "../engine/workspace/run-notebook.ts"

export interface RunNotebookOptions {
  /** What `--model` takes, a back end, or an empty state such as `startOnServer` gives. By default, the notebook's. */
  model?: string | Backend | State
  /** For `input(name)`, and for a template's `{{name}}`. */
  inputs?: Record<string, unknown>
  /** For `file(name)` and imports that are not in the notebook's folder: a path for each name. */
  files?: Record<string, string>
  /** For the spans that name no seed. */
  seed?: number
  /** Answers the cells' `ask`. */
  ask?: (label: string) => string | Promise<string>
  signal?: AbortSignal
}

const RULES = {
  model: [
    "a name, a back end or a state",
    (value) => typeof value === "string" || value instanceof State || "logits" in Object(value),
  ],
  inputs: ["an object", isPlainObject],
  files: [
    "an object of paths",
    (value) => isPlainObject(value) && Object.values(value).every((path) => typeof path === "string"),
  ],
  seed: COUNT,
  ask: ["a function", (value) => typeof value === "function"],
  signal: ANY,
} satisfies Record<keyof RunNotebookOptions, OptionRule>

/** A model that is given by name stays loaded, until another needs its memory. */
const loadNamed = modelLoader(new Arguments([], MODEL_OPTIONS), process)
const loadIndexer = terminalIndexer(process)

/**
 * Runs the cells from top to bottom, with no sandbox, and gives what `espalier run --json` prints. A cell that throws
 * makes it reject with a `CellError`.
 */
// oxlint-disable-next-line typescript/no-explicit-any -- as from JSON.parse
export async function runNotebook<Value = any>(path: string | URL, options: RunNotebookOptions = {}): Promise<Value> {
  checkSettings("runNotebook", options, RULES)
  const { model, inputs, files, seed, ask, signal } = options
  const file = path instanceof URL ? fileURLToPath(path) : path
  const notebook = await openNotebook([file])
  const places = { folder: dirname(file), paths: files }
  const value = await runCells(notebook, {
    ...modelsFor(model, notebook),
    inputs,
    seed,
    signal,
    ask: ask && (async (label) => await ask(label)),
    openFile: diskFiles(places),
    importModule: diskModules(places),
    loadIndexer,
    search: diskSearch(process.env),
    onOutput: (output) => output.type === "log" && process.stderr.write(`${inert(output.text)}\n`),
  })
  return JSON.parse(toJsonText(value) ?? "null") as Value
}

function modelsFor(
  given: RunNotebookOptions["model"],
  notebook: Notebook,
): Pick<WorkspaceHost, "loadModel"> & { modelName: string } {
  const commandLine = typeof given === "string" ? [`--model=${given}`] : []
  const named = chooseModel(new Arguments(commandLine, MODEL_OPTIONS), notebook, process, loadNamed)

  const state = typeof given === "object" ? linkOf(given instanceof State ? given : start(given)) : undefined
  if (state?.node) fail("The model of runNotebook() must be an empty state, as from start() or startOnServer().")
  const own = state && { name: "", runner: () => state.environment.runner }
  return {
    loadModel: async (name, signal) => (own && name === undefined ? own : await named.loadModel(name, signal)),
    modelName: (own ?? named).name,
  }
}
