// The indexes of a notebook's cells, made in this thread, with the embedding model and the embeddings on the disk.
import { availableParallelism } from "node:os"
import type { IndexOptions } from "../engine/documents/build.ts"
import { EMBEDDING_MODEL, type Indexer } from "../engine/documents/document.ts"
import { defaultThreads } from "../engine/models/cpu/runtime.ts"
import { diskCache } from "./models/disk.ts"
import { ProgressLine } from "./progress.ts"
import { inert, type Terminal } from "./terminal.ts"

interface IndexerOptions {
  /** Reads a line. Where a person is at the terminal, they are asked before the download. */
  ask?: (label: string) => Promise<string>
  threads?: number
}

/** A workspace's `loadIndexer`. Progress, and the documents that are left out, go to standard error. */
export function terminalIndexer(terminal: Terminal, options: IndexerOptions = {}): () => Promise<Indexer> {
  let loading: Promise<Indexer> | undefined
  return () => (loading ??= load(terminal, options))
}

async function load(terminal: Terminal, { ask, threads }: IndexerOptions): Promise<Indexer> {
  const { IndexPool } = await import("../engine/documents/pool.ts")
  const { stderr, env } = terminal
  const progress = new ProgressLine(EMBEDDING_MODEL.name, stderr)
  function warn(message: string): void {
    progress.clear()
    stderr.write(`${inert(message)}\n`)
  }
  const confirmDownload: IndexOptions["confirmDownload"] = async ({ name, bytes }) => {
    if (!ask || !terminal.stdin.isTTY || !stderr.isTTY) return true
    progress.clear()
    return /^\s*(y|yes)?\s*$/i.test(await ask(`Download ${name} (${Math.round(bytes / 1e6)} MB)? [Y/n]`))
  }
  const pool = new IndexPool({
    cache: diskCache(undefined, warn),
    mirror: env.HF_ENDPOINT,
    threads: threads ?? defaultThreads(availableParallelism()),
    confirmDownload,
    onProgress: (event) => progress.show(event),
    onProblem: ({ message }) => warn(message),
  })
  return {
    build: (job, { signal }) => pool.build(job, { signal }).finally(() => progress.clear()),
    search: (...request) => pool.search(...request),
    text: (...request) => pool.text(...request),
  }
}
