// What an append asks of a server, whichever kind it is.
import type { Sampling } from "../grammar/nodes.ts"
import type { ToolCall } from "../program/messages.ts"
import type { Context } from "../program/runner.ts"
import type { FunctionTool, ToolChoice } from "../program/tool-use.ts"
import type { ServerAbilities } from "./abilities.ts"
import type { RequestQueue } from "./queue.ts"

export const SERVER_KINDS = ["openai", "llama.cpp", "vllm", "ollama"] as const
export type ServerKind = (typeof SERVER_KINDS)[number]

/** One model on a server. Every run that uses it shares its queue. */
export interface Server {
  kind: ServerKind
  model: string
  contextLength: number
  /** Where they differ from those of its kind. */
  abilities?: Partial<ServerAbilities>
  queue?: RequestQueue
  /** Set once the model has been seen to spend tokens on hidden reasoning. */
  reasons?: boolean
  /** Streams tokens, and then one `ServerFinish` unless it is cut short. */
  generate(request: CompletionRequest, signal?: AbortSignal): AsyncIterable<CompletionEvent>
  /** Absent where the server cannot say how likely a given token is. */
  scorer?: TokenScorer
}

export interface TokenScorer {
  /** The ids of the whole prompt, for each way to go on in its last turn. */
  tokenize(turns: Context["turns"], endings: string[], signal?: AbortSignal): Promise<number[][]>
  /** Has the model write token `id` next. Gives ids with their own log probabilities: that one, and the likeliest. */
  force(context: number[], id: number, signal?: AbortSignal): Promise<[id: number, logProb: number][]>
}

export interface CompletionRequest {
  /** The last is to be continued. */
  turns: Context["turns"]
  gbnf?: string
  schema?: { schema: object; strict: boolean }
  tools?: ToolOffer
  maxTokens: number
  sampling: Sampling
}

export interface ToolOffer {
  list: FunctionTool[]
  choice: ToolChoice
}

export type CompletionEvent = ServerToken | HiddenReasoning | ServerFinish

export interface ServerToken {
  text: string
  logProb?: number
  /** The likeliest tokens, best first. Empty text stands for a special token. */
  best?: { text: string; logProb: number }[]
}

/** Tokens that count against the request's `maxTokens`, but are no part of the answer. */
interface HiddenReasoning {
  reasoningTokens: number
}

export interface ServerFinish {
  finish: "end" | "length"
  /** As the server gave them, unchecked. */
  calls?: ToolCall[]
}
