import { MLCEngine, modelLibURLPrefix, prebuiltAppConfig, type ChatOptions, type ModelRecord } from "@mlc-ai/web-llm"
import { EspalierError, messageOf } from "../../errors.ts"
import type { Backend } from "../backend.ts"
import type { ModelCache } from "../hub/cache.ts"
import type { ModelFolder } from "../hub/folder.ts"
import { folderUrl } from "../hub/address.ts"
import { withRemoteFolder } from "../hub/remote-folder.ts"
import { buildOf, findGpuModel, hubNameOf, RECOMMENDED_GPU_MODELS } from "./catalog.ts"
import { watchNextDevice } from "./device.ts"
import { openModelFiles, type ModelFiles } from "./model-files.ts"
import { LENT_FOLDER, lendFolder, privateRoute } from "./private-names.ts"
import { Reader } from "./reader.ts"
import { LogitTap, publicRoute } from "./route.ts"
import { checkSplitRead, PROBE_TEXT } from "./self-check.ts"

export interface WebLlmOptions {
  /** In tokens: 4,096 by default, 256 at least, and never more than the model was built for. */
  contextLength?: number
  cache?: ModelCache
  /** A host laid out like huggingface.co. */
  mirror?: string
  /** Stands in for the folder on GitHub that holds WebLLM's model libraries. */
  libraryMirror?: string
  /** Bytes downloaded, and then bytes handed to the GPU. `total` is 0 until it is known. */
  onProgress?: (progress: { phase: "download" | "prepare"; loaded: number; total: number }) => void
}

export interface WebLlmBackend extends Backend {
  /** Aborts, with an error for the user, when the GPU device is lost. The back end is of no more use then. */
  readonly failed: AbortSignal
  /** Whether a fork keeps the cache up to where it parts. Otherwise it reads its whole context again. */
  readonly rollsBack: boolean
  /** Why a slower way had to be taken. */
  readonly warning?: string
}

const DEFAULT_CONTEXT = 4096
/** The check at load needs room, and past its window WebLLM's runtime aborts. */
const MIN_CONTEXT = 256
const PROGRESS_STEP_BYTES = 500_000

/**
 * Loads one of WebLLM's prebuilt models, by its id. It takes a worker to itself: it wraps some of the worker's globals,
 * and ending the worker is what cancels it and frees the GPU.
 */
export async function loadWebLlm(id: string, options: WebLlmOptions = {}): Promise<WebLlmBackend> {
  const { contextLength = DEFAULT_CONTEXT, cache, mirror, libraryMirror = modelLibURLPrefix, onProgress } = options
  if (!(Number.isInteger(contextLength) && contextLength >= MIN_CONTEXT)) {
    throw new EspalierError("invalid-argument", `contextLength must be a whole number from ${MIN_CONTEXT} up.`)
  }
  const record = prebuiltAppConfig.model_list.find(({ model_id }) => model_id === id)
  if (!record) {
    const example = buildOf(findGpuModel(id) ?? RECOMMENDED_GPU_MODELS[0], true)!.id
    throw new EspalierError("invalid-argument", `WebLLM has no build named ${id}. Its ids read like ${example}.`)
  }
  const library = record.model_lib.slice(modelLibURLPrefix.length)
  const elsewhere = new Map([[library, libraryMirror.replace(/\/*$/, "/") + library]])

  let [downloaded, reported, total] = [0, -Infinity, 0]
  const onBytes = (loaded: number): void => {
    downloaded = loaded
    if (loaded - reported < PROGRESS_STEP_BYTES) return
    onProgress?.({ phase: "download", loaded: (reported = loaded), total })
  }
  return withRemoteFolder(folderUrl(hubNameOf(id), mirror), { cache, onBytes, elsewhere }, async (folder, keep) => {
    const files = await openModelFiles(folder, {
      library,
      manifest: record.model_manifest,
      onWeights: (bytes) => (total = downloaded + bytes),
    })
    await keep()
    return startEngine({ ...record, model: LENT_FOLDER, model_lib: LENT_FOLDER + library }, folder, files, options)
  })
}

async function startEngine(
  record: ModelRecord,
  folder: ModelFolder,
  { tokenizer, config, weightBytes }: ModelFiles,
  options: WebLlmOptions,
): Promise<WebLlmBackend> {
  const id = record.model_id
  const builtFor = Math.max(config.context_window_size ?? 0, record.overrides?.context_window_size ?? 0)
  const contextLength = Math.min(options.contextLength ?? DEFAULT_CONTEXT, builtFor)
  const tap = new LogitTap()
  const engine = new MLCEngine({ appConfig: { model_list: [record] }, logitProcessorRegistry: new Map([[id, tap]]) })
  const device = watchNextDevice()

  const report = (bytes: number): void =>
    options.onProgress?.({ phase: "prepare", loaded: Math.min(bytes, weightBytes), total: weightBytes })
  report(0)
  const loading = lendFolder(folder, report, () => engine.reload(id, chatOptions(contextLength)))
  await device.guard(loading).catch(explain("WebLLM could not load the model"))

  const direct = privateRoute(engine, id)
  const route = direct ?? publicRoute(engine, tap)
  const checking = checkSplitRead(route, [...tokenizer.startTokens, ...tokenizer.encode(PROBE_TEXT)])
  const { strategy, warning } = await device.guard(checking).catch(explain("The model failed its first run"))
  const reader = new Reader(route, strategy)

  return {
    tokenizer,
    contextLength,
    failed: device.failed,
    rollsBack: strategy.rollback && route.pop !== undefined,
    warning: warning ?? (direct ? undefined : "This version of WebLLM has changed inside, so a slower route is used."),
    async logits(context, logitsOptions) {
      // Past its window, WebLLM's runtime aborts for good.
      if (context.length > contextLength) {
        throw new EspalierError("context-full", `The context is full: ${context.length} of ${contextLength} tokens.`)
      }
      device.failed.throwIfAborted()
      // With no text at all, the model goes on as it would after the end of another.
      const ids = context.length > 0 ? context : [tokenizer.endTokens[0] ?? 0]
      return device.guard(reader.read(ids, logitsOptions)).catch(explain("The model failed on the GPU"))
    },
  }
}

function chatOptions(contextLength: number): ChatOptions {
  return {
    context_window_size: contextLength,
    // A sliding window would drop old tokens silently, and could not be rolled back.
    sliding_window_size: -1,
    // The public route samples too. Nobody uses the sample, but WebLLM checks these.
    temperature: 1,
    top_p: 1,
    repetition_penalty: 1,
    frequency_penalty: 0,
    presence_penalty: 0,
  }
}

function explain(what: string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof EspalierError ? cause : new EspalierError("model", `${what}: ${messageOf(cause)}`, { cause })
  }
}
