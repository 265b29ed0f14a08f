// Starts WebLLM on a model's files, checks what it computes, and offers it as a back end.
import { MLCEngine, type ChatOptions, type ModelRecord } from "@mlc-ai/web-llm"
import { EspalierError, messageOf } from "../../errors.ts"
import type { Backend } from "../backend.ts"
import { watchNextDevice } from "./device.ts"
import { LIBRARY_FILE, type ModelFiles } from "./model-files.ts"
import { refuseOverflow } from "./overflow.ts"
import { LENT_FOLDER, lendFolder, libraryTraits, privateRoute } from "./private-names.ts"
import { Reader, type Strategy } from "./reader.ts"
import { LogitTap, publicRoute } from "./route.ts"
import { checkSplitRead, PROBE_TEXT } from "./self-check.ts"

export interface WebLlmBackend extends Backend {
  /** Aborts, with an error for the user, when the GPU device is lost. The back end is of no more use then. */
  readonly failed: AbortSignal
  /** Whether a fork keeps the cache up to where it parts. Otherwise it reads its whole context again. */
  readonly rollsBack: boolean
  /** Why a slower way had to be taken. */
  readonly warning?: string
  readonly facts: GpuFacts
  /** The milliseconds of a bare forward pass and its readback, for each of `ids` after `context`. */
  timePasses(context: readonly number[], ids: readonly number[]): Promise<number[]>
}

/** What a load found out. */
export interface GpuFacts {
  /** As the browser describes it. */
  adapter: string
  /** The model's id, hub name or address. */
  model: string
  /** The name of the library's file. */
  library: string
  isF16: boolean
  shaders: number
  repairedShaders: number
  strategy: Strategy
  /** The check at load: for each strategy that it tried, how far the scores were off, as a share of their spread. */
  differences: number[]
}

interface StartOptions {
  contextLength: number
  /** Called with the bytes of weights handed to the GPU so far. */
  onLoaded: (bytes: number) => void
}

const CHANGED_INSIDE = "This version of WebLLM has changed inside, so a slower route is used."

export async function startBackend(id: string, files: ModelFiles, options: StartOptions): Promise<WebLlmBackend> {
  const { tokenizer, library, isF16 } = files
  const contextLength = Math.min(options.contextLength, longestContext(files))
  const record: ModelRecord = {
    ...library.listed,
    model_id: id,
    model: LENT_FOLDER,
    model_lib: LENT_FOLDER + LIBRARY_FILE,
  }
  const tap = new LogitTap()
  const engine = new MLCEngine({ appConfig: { model_list: [record] }, logitProcessorRegistry: new Map([[id, tap]]) })
  const device = watchNextDevice()
  const guarded = <Result>(work: Promise<Result>, what: string): Promise<Result> =>
    device.guard(work).catch((cause: unknown) => {
      throw cause instanceof EspalierError
        ? cause
        : new EspalierError("model", `${what}: ${messageOf(cause)}`, { cause })
    })

  const hint = library.listed?.model_id === id ? "" : ". Check that its library was built for these weights"
  const onBytes = (bytes: number): void => options.onLoaded(Math.min(bytes, files.weightBytes))
  onBytes(0)
  const loading = lendFolder(files.folder, onBytes, () => engine.reload(id, chatOptions(contextLength)))
  await guarded(loading, `WebLLM could not load the model${hint}`)

  const direct = privateRoute(engine, id)
  const route = direct ?? publicRoute(engine, tap)
  const { passTokens, hasPagedCache } = libraryTraits(engine, id)
  const probe = [...tokenizer.startTokens, ...tokenizer.encode(PROBE_TEXT)]
  const isMergeSafe = device.repairs.isMergeSafe || !hasPagedCache
  const checking = checkSplitRead(route, probe, { id, isF16, isMergeSafe })
  const { strategy, differences, warning } = await guarded(checking, `The model failed its first run${hint}`)
  const reader = new Reader(route, strategy, passTokens)

  function run<Result>(tokens: number, work: () => Promise<Result>): Promise<Result> {
    // Past its window, WebLLM's runtime aborts for good.
    if (tokens > contextLength) {
      throw new EspalierError("context-full", `The context is full: ${tokens} of ${contextLength} tokens.`)
    }
    device.failed.throwIfAborted()
    return guarded(work(), "The model failed on the GPU")
  }

  return {
    tokenizer,
    contextLength,
    failed: device.failed,
    rollsBack: strategy.rollback && route.pop !== undefined,
    warning: [warning, !direct && CHANGED_INSIDE].filter(Boolean).join(" ") || undefined,
    facts: {
      adapter: device.adapter,
      model: id,
      library: new URL(library.url).pathname.split("/").at(-1)!,
      isF16,
      shaders: device.repairs.shaders,
      repairedShaders: device.repairs.repaired,
      strategy,
      differences,
    },
    async logits(context, logitsOptions) {
      // With no text at all, the model goes on as it would after the end of another.
      const ids = context.length > 0 ? context : [tokenizer.endTokens[0] ?? 0]
      return refuseOverflow(await run(ids.length, () => reader.read(ids, logitsOptions)), { id, isF16 })
    },
    timePasses: async (context, ids) => run(context.length + ids.length, () => reader.timePasses(context, ids)),
  }
}

/** A model with a sliding window gives -1, and so no limit of its own. */
function longestContext({ config, library }: ModelFiles): number {
  return Math.max(0, config.context_window_size ?? 0, library.listed?.overrides?.context_window_size ?? 0) || Infinity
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
