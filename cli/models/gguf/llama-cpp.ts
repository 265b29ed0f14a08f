// node-llama-cpp is an optional peer, so its types are not at hand. These are the parts of it that we use. Names with
// an underscore are private to it, which is why only one minor version is accepted.
import { createRequire } from "node:module"
import { pathToFileURL } from "node:url"
import { EspalierError } from "../../../engine/errors.ts"

export interface Llama {
  readonly gpu: "metal" | "cuda" | "vulkan" | false
  logger(level: string, message: string): void
  loadModel(options: object): Promise<LlamaModel>
  readonly _bindings: { AddonSampler: new (model: unknown) => NativeSampler }
}

export interface LlamaModel {
  readonly llama: Llama
  readonly gpuLayers: number
  /** A recurrent state cannot be rolled back. */
  readonly fileInsights: { isRecurrent: boolean; isHybrid: boolean }
  readonly tokens: { bos: number | null; eos: number | null; shouldPrependBosToken: boolean }
  tokenize(text: string): number[]
  isEogToken(id: number): boolean
  getTokenAttributes(
    id: number,
  ): Record<"control" | "unknown" | "unused" | "userDefined" | "lstrip" | "rstrip", boolean>
  createContext(options: object): Promise<LlamaContext>
  dispose(): Promise<void>
  readonly _model: unknown
}

export interface LlamaContext {
  readonly batchSize: number
  readonly _ctx: {
    initBatch(size: number): void
    addToBatch(sequence: number, position: number, tokens: Uint32Array, placesWithLogits: Uint32Array): void
    decodeBatch(): Promise<void>
    /** An `end` of -1 is the sequence's own. False if it could not be done. */
    removeTokenCellsFromSequence(sequence: number, start: number, end: number): boolean
    disposeSequence(sequence: number): void
    /** Reads the logits of the last batch, which stay as they are. `logits` has ids and logits in turn, best first. */
    sampleToken(
      row: number,
      sampler: NativeSampler,
      wantsProbabilities: false,
      wantsConfidence: false,
      wantsLogits: boolean,
      wantsWeight: boolean,
    ): Promise<[token: number, probabilities: unknown, confidence: unknown, logits: number[], weight: number]>
  }
}

export interface NativeSampler {
  applyConfig(config: SamplerConfig): void
  dispose(): void
}

/** The steps that change or drop logits before they are read. One that is left out is off. */
export interface SamplerConfig {
  temperature?: number
  topK?: number
  tokenBiasKeys?: Uint32Array
  tokenBiasValues?: Float32Array
}

const PACKAGE = "node-llama-cpp"
/** Its install script would compile llama.cpp wherever no build fits. */
const INSTALL = `npm install --ignore-scripts ${PACKAGE}@3.22`

let started: Promise<Llama> | undefined

/** The process's llama.cpp: a build that came with the package, for the best device here. */
export function startLlama(): Promise<Llama> {
  return (started ??= start().catch((error: unknown) => {
    started = undefined
    throw error
  }))
}

async function start(): Promise<Llama> {
  const library = (await import(/* @vite-ignore */ locate())) as { getLlama(options: object): Promise<Llama> }
  const { version } = createRequire(locate())("../package.json") as { version: string }
  if (!version.startsWith("3.22.")) {
    throw new EspalierError("model", `GGUF models need ${PACKAGE} 3.22, not ${version}. Install it with: ${INSTALL}`)
  }
  const options = { build: "never", skipDownload: true, progressLogs: false, maxThreads: 0, logLevel: "error" }
  return library.getLlama(options).catch((cause: unknown) => {
    const advice = "If it was installed without its optional packages, install it again with them"
    const problem = `${PACKAGE} has no build of llama.cpp that runs on ${process.platform} ${process.arch}.`
    throw new EspalierError("model", `${problem} ${advice}: ${INSTALL}`, { cause })
  })
}

/** The working folder counts too, so that one command is right however Espalier itself was installed. */
function locate(): string {
  try {
    const path = createRequire(import.meta.url).resolve(PACKAGE, { paths: [import.meta.dirname, process.cwd()] })
    return pathToFileURL(path).href
  } catch (cause) {
    throw new EspalierError("model", `GGUF models need ${PACKAGE}. Install it with: ${INSTALL}`, { cause })
  }
}
