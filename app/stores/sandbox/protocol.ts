// What the page and the sandbox say to each other. The sandbox sends JSON text, which the page checks: see messages.ts.
import type { ErrorCode } from "../../../engine/errors.ts"
import type { RunEvent } from "../../../engine/notebook/cell-run.ts"
import type { Runnable } from "../../../engine/notebook/kernel.ts"
import type { Abridged } from "../../../engine/notebook/streamed-tokens.ts"
import type { AppendRequest, ScoreRequest } from "../../../engine/program/runner.ts"
import type { TokenDelta, TraceNode } from "../../../engine/program/trace.ts"

export const MAX_MESSAGE_LENGTH = 64_000_000
/** Calls under way at once. The worker holds back any more. */
export const MAX_OPEN_CALLS = 64

/** A cell above the one that runs. `restore` comes with a run that an earlier sandbox made. */
export type Above = { runId: string; restore?: { saved: string; nodes: TraceNode[] } } | { notRun: Runnable }

export type ToSandbox =
  | { type: "run"; runId: string; cell: Runnable; above: Above[]; inputs: Record<string, unknown> }
  | { type: "abort" }
  | { type: "forget"; runId: string }
  | { type: "tokens"; callId: number; delta: TokenDelta }
  /** An append is answered with its segment, abridged. */
  | { type: "answer"; callId: number; value: unknown }
  | { type: "refusal"; callId: number; code: ErrorCode; message: string; partial?: Abridged }

export type Call =
  | { method: "append"; request: AppendRequest }
  | { method: "score"; request: ScoreRequest }
  | { method: "contextLength" }
  | { method: "ask"; label: string }
  | { method: "search"; query?: unknown; options?: unknown }

export type FromSandbox =
  /** With `streamed`, the segment of a node is abridged. */
  | { type: "event"; event: RunEvent; streamed?: number }
  /** Stands for the event of an inherited node that the page has from a run above. */
  | { type: "inherited"; id: string }
  | { type: "call"; callId: number; call: Call }
  | { type: "cancel"; callId: number }
  | { type: "ended"; failed: boolean; saved: string }
  /** The code that runs cells has itself failed, and is of no more use. */
  | { type: "broken" }
