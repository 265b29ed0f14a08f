import PQueue from "p-queue"
import type { OnnxModel } from "./onnx.ts"

/** Tensors by name: the values, then the shape. */
export type Inputs = Record<string, [Float32Array | BigInt64Array, ...number[]]>

export interface OnnxSession {
  run(inputs: Inputs): Promise<Record<string, Float32Array>>
  release(): Promise<void>
}

/** The little of ONNX Runtime that we use. */
export interface Runtime {
  readonly threads: number
  /** Our own graphs are written in their final form, so to `optimize` them would only slow the load. */
  compile(model: OnnxModel, options?: { optimize: boolean }): Promise<OnnxSession>
}

/** Past this, memory bandwidth is the limit. */
const MAX_DEFAULT_THREADS = 8

let runtime: Promise<Runtime> | undefined

/** There is one runtime in a worker or process, so the first call decides the number of threads. */
export function loadRuntime(
  threads = defaultThreads(globalThis.navigator?.hardwareConcurrency ?? 1),
): Promise<Runtime> {
  runtime ??= start(threads).catch((error: unknown) => {
    runtime = undefined
    throw error
  })
  return runtime
}

/** Half of the logical cores: threads spin while they wait for each other, so one too many costs dearly. */
export function defaultThreads(cores: number): number {
  return Math.min(MAX_DEFAULT_THREADS, Math.ceil(cores / 2))
}

async function start(wanted: number): Promise<Runtime> {
  const { env, InferenceSession, Tensor } = await import("#onnxruntime")
  // A page that is not cross-origin isolated has no shared memory.
  const threads = typeof SharedArrayBuffer === "undefined" ? 1 : wanted
  env.wasm.numThreads = threads
  // Left alone, each thread loads the chunk that ONNX Runtime was bundled into, and with it the code of the app.
  if (threads > 1 && !("process" in globalThis)) {
    env.wasm.wasmPaths = {
      mjs: new URL("onnxruntime-web/ort-wasm-simd-threaded.mjs", import.meta.url).href,
      wasm: new URL("onnxruntime-web/ort-wasm-simd-threaded.wasm", import.meta.url).href,
    }
  }
  // All sessions share one stack, so runs that overlapped would overwrite each other's arguments.
  const runs = new PQueue({ concurrency: 1 })
  return {
    threads,
    async compile({ graph, weights }, options) {
      const session = await InferenceSession.create(graph, {
        graphOptimizationLevel: options?.optimize ? "all" : "disabled",
        logSeverityLevel: 3,
        externalData: weights,
      })
      return {
        async run(inputs) {
          const tensors = mapValues(inputs, ([data, ...shape]) => new Tensor(data, shape))
          const outputs = await runs.add(() => session.run(tensors))
          return mapValues(outputs, (tensor) => tensor.data as Float32Array)
        },
        release: () => session.release(),
      }
    },
  }
}

function mapValues<From, To>(record: Readonly<Record<string, From>>, convert: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value)]))
}
