// What the page and the model worker say to each other. Logits and masks never leave the worker.
import { EspalierError, messageOf, type ErrorCode } from "../../../../engine/errors.ts"
import { AppendError, type AppendRequest, type ScoreRequest } from "../../../../engine/program/runner.ts"
import type { Appended, Token, TokenDelta } from "../../../../engine/program/trace.ts"
import type { LoadPlan } from "../selection.ts"

export type Call =
  | { method: "load"; plan: LoadPlan }
  | { method: "append"; request: AppendRequest }
  | { method: "score"; request: ScoreRequest }

export type ToWorker = { id: number } & (Call | { method: "abort" })

export type FromWorker =
  /** The worker holds a lock of this name for as long as it lives. */
  | { type: "alive"; lock: string }
  | { type: "progress"; progress: Progress }
  | { type: "tokens"; id: number; delta: TokenDelta }
  | { type: "result"; id: number; value: unknown }
  | { type: "failure"; id: number; failure: Failure }
  /** The model can run no more, and the worker should be replaced. */
  | { type: "broken"; message: string }

/** In bytes. `total` is 0 while it is unknown. */
export interface Progress {
  phase: "download" | "prepare"
  loaded: number
  total: number
}

export interface Loaded {
  contextLength: number
  /** How it runs, in a sentence. */
  detail: string
  warning?: string
}

/** An error as data: cloning one would lose its class, code and segment. */
export interface Failure {
  code: ErrorCode
  message: string
  segment?: Appended
}

/** The page already has a segment's tokens, from its deltas. To copy thousands again at once would stall it. */
export function withoutTokens(segment: Appended): Appended {
  return { ...segment, tokens: [] }
}

export function toFailure(error: unknown): Failure {
  return {
    code: error instanceof EspalierError ? error.code : "model",
    message: messageOf(error),
    segment: error instanceof AppendError ? withoutTokens(error.segment) : undefined,
  }
}

export function fromFailure({ code, message, segment }: Failure, tokens: Token[]): EspalierError {
  const error = new EspalierError(code, message)
  return segment ? new AppendError(error, { ...segment, tokens }) : error
}
