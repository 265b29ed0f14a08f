// What a run cost.
import { EMPTY, fold, tokensOf, type Snapshot } from "../program/fold.ts"
import type { Appended, Origin, Token } from "../program/trace.ts"
import type { CellRun } from "./record.ts"
import { originOf } from "./spans.ts"
import { nodesOf } from "./threads.ts"

/** The grammar overruled the model where less of its probability than this survived the mask. */
export const OVERRULED_BELOW = 0.1

export function isOverruled({ logMass, draw }: Token): boolean {
  // What a stop left of a token has its figures but no `draw`, and the place is to count once.
  return draw !== undefined && logMass !== undefined && logMass < Math.log(OVERRULED_BELOW)
}

export interface RunCounts extends Record<Origin, number> {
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

/** Counts what a run added. A token that was taken back and tokenized anew counts once. */
export function countsOf(run: CellRun): RunCounts {
  const snapshots = snapshotsOf(run)
  const counts: RunCounts = {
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
    const edited = segment.edits ? tokensOf(snapshots.get(parent ?? "") ?? EMPTY) : []
    for (const { at, remove, tokens } of segment.edits ?? []) {
      for (const token of edited.slice(at, at + remove)) kept.delete(token)
      for (const token of tokens) kept.add(token)
    }

    const { stats, dropped } = segment
    counts.dropped += dropped.length
    counts.overruled += dropped.filter(({ token }) => isOverruled(token)).length
    counts.cached += stats.cachedTokens
    counts.forwardPasses += stats.forwardPasses
    counts.matcherMs += stats.matcherMs
    counts.firstTokenMs ??= stats.firstTokenMs
    counts.context = Math.max(counts.context, snapshots.get(id)?.transcript.tokens?.size ?? 0)
    if (stats.forwardPasses > 1 && stats.firstTokenMs !== undefined) {
      decoding.tokens += stats.forwardPasses - 1
      decoding.ms += stats.ms - stats.firstTokenMs
    }
  }

  for (const token of kept) {
    counts[originOf(token)]++
    if (isOverruled(token)) counts.overruled++
    if (token.origin === "forced" && token.draw === undefined) counts.saved++
  }
  return { ...counts, tokensPerSecond: decoding.ms > 0 ? (1000 * decoding.tokens) / decoding.ms : undefined }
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
export function ownTokensOf({ nodes, appending }: CellRun): Token[] {
  const finished = nodes
    .map(({ segment }) => segment)
    .filter((segment): segment is Appended => segment.kind === "append")
  return [...finished, ...appending].flatMap(({ tokens }) => tokens)
}
