import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { EMPTY, fold, type Snapshot } from "../../../engine/program/fold.ts"
import type { Appended, Origin, Token } from "../../../engine/program/trace.ts"
import { nodesOf } from "../transcript/threads.ts"
import { isOverruled } from "../transcript/view.ts"

export interface Tally extends Record<Origin, number> {
  /** Sampled, and then removed by a stop or an ending. */
  dropped: number
  overruled: number
  /** Forced tokens that were fed in without a forward pass of their own. */
  saved: number
  cached: number
  forwardPasses: number
  matcherMs: number
  /** From the start of the first append that sampled, to its first token. */
  firstTokenMs?: number
  /** Of the sampled tokens after each append's first, which waits for the prompt to be read. */
  tokensPerSecond?: number
  /** The longest context that the run reached. */
  context: number
}

/** Counts what a run added. A token that was taken back and spelled anew counts once. */
export function tallyOf(run: CellRun): Tally {
  const snapshots = snapshotsOf(run)
  const tally: Tally = {
    given: 0,
    forced: 0,
    generated: 0,
    dropped: 0,
    overruled: 0,
    saved: 0,
    cached: 0,
    forwardPasses: 0,
    matcherMs: 0,
    context: 0,
  }
  const kept = new Set<Token>()
  const decoding = { tokens: 0, ms: 0 }

  for (const { id, parent, segment } of run.nodes) {
    if (segment.kind !== "append") continue
    let before = snapshots.get(parent ?? "")?.transcript.tokens
    for (let count = segment.retract; count > 0 && before; count--, before = before.rest) kept.delete(before.top)
    for (const token of segment.tokens) kept.add(token)

    const { stats, dropped } = segment
    tally.dropped += dropped.length
    tally.overruled += dropped.filter(({ token }) => isOverruled(token)).length
    tally.cached += stats.cachedTokens
    tally.forwardPasses += stats.forwardPasses
    tally.matcherMs += stats.matcherMs
    tally.firstTokenMs ??= stats.firstTokenMs
    tally.context = Math.max(tally.context, snapshots.get(id)?.transcript.tokens?.size ?? 0)
    if (stats.forwardPasses > 1 && stats.firstTokenMs !== undefined) {
      decoding.tokens += stats.forwardPasses - 1
      decoding.ms += stats.ms - stats.firstTokenMs
    }
  }

  for (const token of kept) {
    tally[token.origin]++
    if (isOverruled(token)) tally.overruled++
    if (token.origin === "forced" && token.draw === undefined) tally.saved++
  }
  return { ...tally, tokensPerSecond: decoding.ms > 0 ? (1000 * decoding.tokens) / decoding.ms : undefined }
}

/** What each of a run's states holds, by node. */
export function snapshotsOf(run: CellRun): Map<string, Snapshot> {
  const snapshots = new Map<string, Snapshot>()
  for (const { id, parent, segment } of nodesOf(run).values()) {
    snapshots.set(id, fold(snapshots.get(parent ?? "") ?? EMPTY, segment))
  }
  return snapshots
}

/** The tokens of the run's own appends, finished or not. */
export function tokensOf({ nodes, appending }: CellRun): Token[] {
  const finished = nodes
    .map(({ segment }) => segment)
    .filter((segment): segment is Appended => segment.kind === "append")
  return [...finished, ...appending].flatMap(({ tokens }) => tokens)
}
