// Every private name of WebLLM that we use is in this file. They are those of the version that package.json pins.
import type { MLCEngine } from "@mlc-ai/web-llm"
import { missingFile, readJson, type ModelFolder } from "../hub/folder.ts"
import type { Route } from "./route.ts"

interface Tensor {
  toArray(): Float32Array
  dispose(): void
}

interface Pipeline {
  tvm: {
    withNewScope<T>(action: () => T): T
    getGlobalFunc(name: string): (...values: unknown[]) => unknown
    scalar(value: number, type: string): unknown
  }
  device: { sync(): Promise<void> }
  prefillChunkSize?: number
  kvStateKind?: string
  kvCache?: unknown
  filledKVCacheLength?: number
  forwardKnownTokens(ids: number[], isPrefill: boolean): Promise<Tensor>
  updateLogitsOnCPU(logits: Tensor): Tensor
}

const POP = "vm.builtin.kv_state_popn"

function pipelineOf(engine: MLCEngine, modelId: string): Pipeline | undefined {
  return (engine as unknown as { loadedModelIdToPipeline?: Map<string, Pipeline> }).loadedModelIdToPipeline?.get(
    modelId,
  )
}

/** What the library was built for. Where a name is missing, this gives the answer that is safe for any library. */
export function libraryTraits(engine: MLCEngine, modelId: string): { passTokens: number; hasPagedCache: boolean } {
  const pipeline = pipelineOf(engine, modelId)
  return { passTokens: pipeline?.prefillChunkSize ?? 1, hasPagedCache: pipeline?.kvStateKind !== "rnn_state" }
}

/** Straight to the model's pipeline: no sampling, and rollback. Undefined if a name that it needs is missing. */
export function privateRoute(engine: MLCEngine, modelId: string): Route | undefined {
  const pipeline = pipelineOf(engine, modelId)
  const complete =
    has(pipeline, "forwardKnownTokens", "updateLogitsOnCPU") &&
    has(pipeline.tvm, "withNewScope") &&
    has(pipeline.device, "sync")
  if (!complete) return undefined

  return {
    async feed(ids, onSubmitted) {
      const onGpu = await pipeline.forwardKnownTokens(ids, true)
      const onCpu = pipeline.tvm.withNewScope(() => pipeline.updateLogitsOnCPU(onGpu))
      const copied = pipeline.device.sync()
      try {
        onSubmitted?.()
      } finally {
        await copied
        onGpu.dispose()
      }
      return onCpu.toArray()
    },
    pop: popOf(pipeline),
    reset: () => engine.resetChat(),
  }
}

/** Only a plain KV cache can roll back. The recurrent layers of a hybrid model keep no earlier state. */
function popOf(pipeline: Pipeline): Route["pop"] {
  const { tvm, kvCache, kvStateKind, filledKVCacheLength } = pipeline
  if (kvStateKind !== "kv_cache" || !kvCache || filledKVCacheLength === undefined) return undefined
  try {
    tvm.withNewScope(() => [tvm.getGlobalFunc(POP), tvm.scalar(0, "int32")])
  } catch {
    return undefined
  }
  return (count) => {
    const sequence = tvm.scalar(0, "int64")
    tvm.withNewScope(() => void tvm.getGlobalFunc(POP)(kvCache, sequence, tvm.scalar(count, "int32")))
    pipeline.filledKVCacheLength! -= count
  }
}

function has<Owner>(owner: Owner | undefined, ...methods: (keyof Owner)[]): owner is Owner {
  return methods.every((name) => typeof owner?.[name] === "function")
}

/** The address under which WebLLM finds a lent folder. Nothing is ever fetched from it. */
export const LENT_FOLDER = "https://lent.invalid/resolve/main/"

/** WebLLM insists on a tokenizer of its own, which we never let it use. A real one would cost time and memory. */
const NO_TOKENIZER = JSON.stringify({ model: { type: "BPE", vocab: {}, merges: [] } })

/**
 * While `action` runs, WebLLM finds the folder's files in what it takes for its own caches. So it downloads and stores
 * nothing itself, and models of every back end share one downloader and one checked store.
 */
export async function lendFolder(
  folder: ModelFolder,
  onBytes: (read: number) => void,
  action: () => Promise<void>,
): Promise<void> {
  let read = 0
  const responseFor = (name: string): Pick<Response, "json" | "arrayBuffer"> => ({
    json: () => readJson(folder, name),
    async arrayBuffer() {
      if (name === "tokenizer.json") return new TextEncoder().encode(NO_TOKENIZER).buffer
      const file = (await folder.open(name)) ?? missingFile(folder, name)
      const bytes = await file.read(0, file.size)
      if (name.endsWith(".bin")) onBytes((read += file.size))
      return bytes.slice().buffer
    },
  })
  const lent = {
    match: async ({ url }: Request) => responseFor(url.slice(LENT_FOLDER.length)),
    keys: async () => [],
  } as unknown as Cache

  const open = caches.open.bind(caches)
  caches.open = async (name) => (name.startsWith("webllm/") ? lent : open(name))
  try {
    await action()
  } finally {
    caches.open = open
  }
}
