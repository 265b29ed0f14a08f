// The seam between a program and whatever generates.
import * as v from "valibot"
import { EspalierError, messageOf } from "../errors.ts"
import { count, counts, flag, logProb, number, text } from "../schema.ts"
import { message } from "./messages.ts"
import { toolDefinition, toolUse } from "./tool-use.ts"
import { appended, grammar, looseBytes, origin, role, token, type Appended, type TokenDelta } from "./trace.ts"

/** What a runner needs to know of a state. */
export interface Context extends v.InferOutput<typeof context> {}
const context = v.object({
  /** The text by turn; the last is open. Text before any role has the role null. Calls and results have a `message`. */
  turns: v.array(
    v.object({
      role: v.nullable(role),
      content: text,
      message: v.optional(message),
      /** The stretches of `content` that are control tokens, for turns that are to be tokenized afresh. */
      controls: v.optional(v.array(v.object({ from: count, to: count }))),
    }),
  ),
  /** The ids of the state's tokens. */
  ids: counts,
  /** How many ids are left out before `ids`, where the call does not need them. */
  omitted: v.optional(count),
  /** As the last append left it. */
  loose: v.array(looseBytes),
  /** Those that were listed last, for an append with a `choice`. */
  tools: v.optional(v.array(toolDefinition)),
  /** One for each id, for an append that lists `tools`. */
  tokens: v.optional(v.array(v.object({ text, origin }))),
})

/** A stretch of one turn's content, in UTF-16 units, or without `to` the turn itself. */
export interface TurnPart extends v.InferOutput<typeof turnPart> {}
const turnPart = v.object({ turn: count, from: count, to: v.optional(count) })

/**
 * All that a runner can be asked. This table gives `Runner` its type, checks the requests that cross a port, and makes
 * every runner that only passes calls on. A new method is a row here, and its implementations.
 */
export const RUNNER_CALLS = {
  /**
   * Streams tokens, whose deltas add up to the segment's, or refuses the grammar by name. Fails midway with an
   * `AppendError`.
   */
  append: {
    request: v.object({
      context,
      /** Closes the open turn and opens one of this role first. */
      role: v.optional(role),
      /** A `sequence`, whose own literals are the given text. */
      grammar,
      ...toolUse.entries,
      /** For the spans that say nothing of their own. */
      sampling: v.optional(v.object({ seed: v.optional(count), temperature: v.optional(number) })),
      /**
       * Stand in for the first sampled tokens, in the order of `draw`, without asking the model: a branch. One with an
       * `option` and no id has the model spell that option.
       */
      replay: v.optional(v.array(token)),
    }),
    result: appended,
  },
  /**
   * The log probability of each option, and then `suffix`, following the context. With no suffix, an option that starts
   * another is scored net of it: only the runner knows whose tokens extend whose.
   */
  score: {
    request: v.object({
      context,
      options: v.array(text),
      suffix: text,
      /** Scores each option only as far as it takes to tell it from the others. */
      briefly: flag,
      /** Tokenizes the context's turns afresh, less this part, and ignores its ids. */
      without: v.optional(turnPart),
    }),
    result: v.array(logProb),
  },
  /** The likeliest texts of a grammar, best first, each as the `replay` of an append that writes it. */
  best: {
    request: v.object({ context, grammar, beam: count, count }),
    result: v.array(v.object({ replay: v.array(token), logProb })),
  },
  /** How many tokens the context holds. It may have to load the model to find out. */
  contextLength: { request: v.void(), result: count },
  /** How many calls it works on at once. */
  concurrency: { request: v.void(), result: count },
} satisfies CallTable

/** Requests and results are plain JSON. */
export type CallTable = Record<string, { request: v.GenericSchema; result: v.GenericSchema }>

/** The functions that a table describes. */
export type CallsOf<Table extends CallTable> = {
  [Method in keyof Table]: (
    request: v.InferOutput<Table[Method]["request"]>,
    options?: RunOptions,
  ) => Promise<v.InferOutput<Table[Method]["result"]>>
}

/** A plain object of functions, so that `{ ...runner, append }` wraps one. Calls may overlap. */
export type Runner = CallsOf<typeof RUNNER_CALLS>
export type AppendRequest = Parameters<Runner["append"]>[0]
export type ScoreRequest = Parameters<Runner["score"]>[0]
export type BestRequest = Parameters<Runner["best"]>[0]

export interface RunOptions {
  signal?: AbortSignal
  onTokens?: (delta: TokenDelta) => void
}

/** One call of a table's function, as data. */
export interface Invocation<Method extends string = string> {
  method: Method
  request?: unknown
}

export type Dispatch<Method extends string> = (call: Invocation<Method>, options: RunOptions) => Promise<unknown>

/** The functions of a table, each of which hands its call to `dispatch`. */
export function forwarding<Table extends CallTable>(
  table: Table,
  dispatch: Dispatch<keyof Table & string>,
): CallsOf<Table> {
  const forward =
    (method: string) =>
    (request: unknown, options: RunOptions = {}) =>
      dispatch({ method, request }, options)
  return Object.fromEntries(Object.keys(table).map((method) => [method, forward(method)])) as CallsOf<Table>
}

/** The reverse of `forwarding`. */
export function invoke<Method extends string>(
  functions: Record<Method, (request: never, options: RunOptions) => Promise<unknown>>,
  { method, request }: Invocation<Method>,
  options: RunOptions,
): Promise<unknown> {
  return functions[method](request as never, options)
}

/** An append failed after it had begun. `segment` is what it had made by then. */
export class AppendError extends EspalierError {
  readonly segment: Appended

  constructor(cause: unknown, segment: Appended) {
    super(cause instanceof EspalierError ? cause.code : "model", messageOf(cause), { cause })
    this.segment = segment
  }
}
