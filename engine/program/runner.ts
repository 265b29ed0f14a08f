import { EspalierError, messageOf } from "../errors.ts"
import type { GrammarNode, Sampling } from "../grammar/nodes.ts"
import type { Appended, LooseBytes, Role, Token, TokenDelta } from "./trace.ts"

/** The seam between a program and whatever generates. Requests and answers are plain JSON; calls may overlap. */
export interface Runner {
  /** Streams tokens and returns the segment, or refuses the grammar by name. Fails midway with an `AppendError`. */
  append(request: AppendRequest, options?: RunOptions): Promise<Appended>
  /**
   * The log probability of each option, and then `suffix`, following the context. With no suffix, an option that starts
   * another is scored net of it: only the runner knows whose tokens extend whose.
   */
  score(request: ScoreRequest, options?: RunOptions): Promise<number[]>
  /** How many tokens the context holds. It may have to load the model to find out. */
  contextLength(): Promise<number>
}

export interface RunOptions {
  signal?: AbortSignal
  onTokens?: (delta: TokenDelta) => void
}

/** What a runner needs to know of a state. */
export interface Context {
  /** The text by turn; the last is open. Text before any role has the role null. */
  turns: { role: Role | null; content: string }[]
  /** The ids of the state's tokens. */
  ids: number[]
  /** As the last append left it. */
  loose: LooseBytes[]
}

export interface AppendRequest {
  context: Context
  /** Closes the open turn and opens one of this role first. */
  role?: Role
  /** A `sequence`, whose own literals are the given text. */
  grammar: GrammarNode
  /** For the spans that say nothing of their own. */
  sampling?: Sampling
  /** Stand in for the first sampled tokens, in the order of `draw`, without asking the model: a branch. */
  replay?: Token[]
}

export interface ScoreRequest {
  context: Context
  options: string[]
  suffix: string
}

/** An append failed after it had begun. `segment` is what it had made by then. */
export class AppendError extends EspalierError {
  readonly segment: Appended

  constructor(cause: unknown, segment: Appended) {
    super(cause instanceof EspalierError ? cause.code : "model", messageOf(cause), { cause })
    this.segment = segment
  }
}
