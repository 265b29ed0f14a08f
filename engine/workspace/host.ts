// What differs between the page and the terminal.
import type { Indexer } from "../documents/document.ts"
import { EspalierError } from "../errors.ts"
import type { Attachment } from "../files/attachment.ts"
import type { Cell } from "../notebook/notebook.ts"
import type { KernelHost, KernelJob } from "../notebook/turn.ts"
import type { Runner } from "../program/runner.ts"
import type { Progress } from "../program/trace.ts"
import type { OutputBody, OutputOf } from "../run/record.ts"
import type { SearchClient } from "../search/index.ts"

export interface WorkspaceHost {
  /** Where cells execute. It is asked for at the first run, and for another to trace a row while a cell runs. */
  openExecutor(): Executor | Promise<Executor>
  /** A model by name, or the notebook's own. It is asked for at each use, and should load once. */
  loadModel(name: string | undefined, signal?: AbortSignal): Promise<LoadedModel>
  /** The file that a cell names. By default, one of the workspace's `files`. */
  openFile?: (name: string) => Promise<Attachment>
  /** A text file in UTF-8, whatever it was in. A large file takes seconds, so the page does it in a worker. */
  toUtf8(content: Blob, name: string): Promise<Blob>
  search?: SearchClient
  /** It is asked for at each use, and should load once. */
  loadIndexer?: () => Promise<Indexer>
  /** Without it, every evaluation starts from nothing. */
  evaluations?: {
    loadStore(): Promise<EvaluationStore>
    /** Names a cell from one run to the next. */
    keyOf(cell: Cell): string
    /** Asks the model again for the answers that the store has. */
    fresh?: boolean
  }
  /** Without it, a question waits for the workspace's `answer`. */
  ask?: (label: string, signal: AbortSignal) => Promise<string>
  /** Makes runs repeatable. By default each draws a seed of its own. */
  seed?: number
  /** A cell may search this often. */
  maxSearches?: number
  /** Hears of each output of a cell's own run, as it is made or completed. */
  onOutput?: (output: OutputBody) => void
  /** Hears how far a cell's long work has come, and `undefined` once that has ended. */
  onProgress?: (progress: Progress | undefined) => void
  /** Logs and searches go to `onOutput` alone, so that a long batch holds none. */
  streamsLogs?: boolean
  /** Hears, in words, why a run that was asked for did not take place. */
  onNotice?: (message: string, tone?: "danger") => void
}

/** A `Kernel` in this thread, or a `Sandbox` with one at its other end. Runs must not overlap. */
export interface Executor {
  /** Rejects only if it cannot start. Afterwards it `holds` the run's variables, unless the run took it down. */
  run(job: KernelJob, host: KernelHost): Promise<"done" | "failed">
  holds(runId: string): boolean
  forget(runId: string): void
  /** Forgets every run, and ends whatever they left going. */
  close(): void
  onLateError?: (runId: string, error: OutputOf<"error">) => void
}

export interface LoadedModel {
  /** What a run's record calls it. */
  name: string
  /** All that its answers depend on, beside the request. Without it, none is reused. */
  fingerprint?: string
  /** For one run. On a server, each has a budget of its own. */
  runner(): Runner
}

/** Bytes by key, filed under the number of the period in which they were written. Any call may reject. */
export interface EvaluationStore {
  get(period: number, key: string): Promise<Uint8Array<ArrayBuffer> | undefined>
  set(period: number, key: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>
  deleteBefore(period: number): Promise<void>
}

/** The person said no to a model's download, or cancelled its loading. */
export class Declined extends EspalierError {
  constructor(message: string) {
    super("model", message)
  }
}
