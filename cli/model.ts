import { localRunner } from "../engine/decode/local-runner.ts"
import { isHubName } from "../engine/models/hub/address.ts"
import type { Notebook } from "../engine/notebook/notebook.ts"
import { deferredRunner } from "../engine/program/deferred-runner.ts"
import type { Runner } from "../engine/program/runner.ts"
import { UsageError } from "./failure.ts"
import { DEFAULT_CPU_MODEL, diskCache, loadCpuModel } from "./models/cpu.ts"
import type { Arguments, Options } from "./options.ts"
import { ProgressLine } from "./progress.ts"
import { SERVER_OPTIONS, serverSource, type ModelSource } from "./server-model.ts"
import { inert, type Terminal } from "./terminal.ts"

export const MODEL_OPTIONS = {
  model: {
    value: "ID_OR_FOLDER",
    help: `A hub name, folder or URL (default: the notebook's, or ${DEFAULT_CPU_MODEL})`,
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
  /** A runner for one run of the notebook. The model loads at its first use. */
  runner(): Runner
  load(): Promise<unknown>
}

export function chooseModel(
  args: Arguments<keyof typeof MODEL_OPTIONS>,
  notebook: Notebook,
  terminal: Terminal,
): Model {
  const contextLength = args.integer("context", 1, 1 << 20)
  const seed = args.integer("seed", 0, 2 ** 32 - 1)
  const { name, load } = args.has("server")
    ? serverSource(args, contextLength, terminal)
    : cpuSource(args, contextLength, notebook, terminal)

  function runner(): Runner {
    let own: Promise<Runner> | undefined
    return deferredRunner(() => (own ??= load().then((create) => create())))
  }
  return { name, seed, runner, load }
}

function cpuSource(
  args: Arguments<keyof typeof MODEL_OPTIONS>,
  contextLength: number | undefined,
  notebook: Notebook,
  terminal: Terminal,
): ModelSource {
  const stray = (["server-kind", "budget"] as const).find((option) => args.has(option))
  if (stray) throw new UsageError(`--${stray} goes with --server URL.`)
  const threads = args.integer("threads", 1, 64)
  const suggestion = notebook.model
  const name = args.text("model") ?? (suggestion && isHubName(suggestion) ? suggestion : DEFAULT_CPU_MODEL)

  async function start(): Promise<Runner> {
    if (suggestion && suggestion !== name && !args.has("model")) {
      terminal.stderr.write(`${inert(suggestion)} is not a model for the CPU, so ${name} stands in.\n`)
    }
    // Ctrl-C is caught only here, to clear a download away: a handler could not run during a cell's endless loop.
    const interrupted = new AbortController()
    const interrupt = (): void => interrupted.abort()
    const progress = new ProgressLine(name, terminal.stderr)
    process.once("SIGINT", interrupt)
    try {
      const cache = diskCache(undefined, (warning) => {
        progress.clear()
        terminal.stderr.write(`${warning}\n`)
      })
      const options = { cache, contextLength, threads, mirror: terminal.env.HF_ENDPOINT, signal: interrupted.signal }
      return localRunner(await loadCpuModel(name, { ...options, onProgress: (event) => progress.show(event) }))
    } finally {
      process.off("SIGINT", interrupt)
      progress.clear()
    }
  }

  let loading: Promise<Runner> | undefined
  return { name, load: () => (loading ??= start()).then((runner) => () => runner) }
}
