// The models that a command runs in its own process.
import { readdirSync, statSync } from "node:fs"
import { join, resolve } from "node:path"
import { localRunner } from "../engine/decode/local-runner.ts"
import type { LoadedModel } from "../engine/workspace/host.ts"
import type { ModelLoader } from "../engine/workspace/models-in-turn.ts"
import { UsageError } from "./failure.ts"
import { CPU_MODELS, diskCache, loadCpuModel } from "./models/cpu.ts"
import { isGguf } from "./models/gguf/hub.ts"
import { loadGguf } from "./models/gguf/index.ts"
import type { Arguments } from "./options.ts"
import { ProgressLine } from "./progress.ts"
import type { Terminal } from "./terminal.ts"

/** The CPU's models share one WebAssembly memory of 4 GB, with their contexts. */
const SHARED_BYTES = 3e9
/** About what 8,192 tokens take in the KV cache of a model with 8 billion parameters. */
const GGUF_CONTEXT_BYTES = 1.2e9
const MODEL_FILE = /\.(safetensors|jinja)$|(config|tokenizer)\.json$/

interface LocalModel extends LoadedModel {
  dispose(): Promise<void>
}

export function localModels(
  args: Arguments<"server-kind" | "budget" | "threads">,
  contextLength: number | undefined,
  { stderr, env }: Terminal,
): ModelLoader {
  const stray = (["server-kind", "budget"] as const).find((option) => args.has(option))
  if (stray) throw new UsageError(`--${stray} goes with --server URL.`)
  const threads = args.integer("threads", 1, 64)
  const started = new Map<string | undefined, Promise<LocalModel>>()

  async function start(name: string): Promise<LocalModel> {
    // Ctrl-C is caught only here, to clear a download away: a handler could not run during a cell's endless loop.
    const interrupted = new AbortController()
    const interrupt = (): void => interrupted.abort()
    const progress = new ProgressLine(name, stderr)
    process.once("SIGINT", interrupt)
    try {
      const cache = diskCache(undefined, (warning) => {
        progress.clear()
        stderr.write(`${warning}\n`)
      })
      const options = {
        cache,
        contextLength,
        threads,
        mirror: env.HF_ENDPOINT,
        token: env.HF_TOKEN,
        signal: interrupted.signal,
      }
      const load = isGguf(name) ? loadGguf : loadCpuModel
      const backend = await load(name, { ...options, onProgress: (event) => progress.show(event) })
      const fingerprint = JSON.stringify([stampOf(name) ?? [name, options.mirror], backend.contextLength])
      return { name, fingerprint, runner: () => localRunner(backend), dispose: () => backend.dispose() }
    } catch (error) {
      // The next use tries again, as a server's next request does.
      if (!interrupted.signal.aborted) started.delete(name)
      throw error
    } finally {
      process.off("SIGINT", interrupt)
      progress.clear()
    }
  }

  return {
    load: (name) => started.get(name) ?? started.set(name, start(name!)).get(name)!,
    async unload(name) {
      const model = started.get(name)
      started.delete(name)
      await (await model)?.dispose()
    },
    fitsBeside(name, others) {
      const total = [name, ...others].filter((each) => !isGguf(each!)).reduce((sum, each) => sum + memoryOf(each), 0)
      return total <= SHARED_BYTES && 1.5 * memoryOf(name) < process.availableMemory()
    },
  }
}

/** A model that is neither listed nor a GGUF file on disk may be of any size. */
function memoryOf(name: string | undefined): number {
  if (isGguf(name!)) return (statSync(name!, { throwIfNoEntry: false })?.size ?? Infinity) + GGUF_CONTEXT_BYTES
  return CPU_MODELS.find(({ id }) => id === name)?.memoryBytes ?? Infinity
}

/** What changes when a model on disk is replaced. Undefined if `path` is not there. */
function stampOf(path: string): unknown[] | undefined {
  const status = statSync(path, { throwIfNoEntry: false })
  if (!status?.isDirectory()) return status && [resolve(path), status.size, status.mtimeMs]
  return readdirSync(path).flatMap((name) => (MODEL_FILE.test(name) ? stampOf(join(path, name)) : []))
}
