// What the token loop asks of a server, whichever kind it is.
import type { Sampling } from "../grammar/nodes.ts"
import type { Context } from "../program/runner.ts"

export const SERVER_KINDS = ["openai", "llama.cpp", "vllm", "ollama"] as const
export type ServerKind = (typeof SERVER_KINDS)[number]

export interface Abilities {
  /** What messages call it. */
  label: string
  /** It takes a GBNF grammar, `topK` and `minP`. The others take only a JSON Schema. */
  grammars: boolean
  /** It goes on with a half-written assistant turn. */
  continues: boolean
  /** It goes on with text outside any role. */
  completes: boolean
}

export const ABILITIES: Record<ServerKind, Abilities> = {
  "llama.cpp": { label: "llama.cpp's server", grammars: true, continues: true, completes: true },
  vllm: { label: "vLLM", grammars: true, continues: true, completes: true },
  ollama: { label: "Ollama", grammars: false, continues: true, completes: false },
  openai: { label: "A chat-only API", grammars: false, continues: false, completes: false },
}

export interface Server {
  kind: ServerKind
  model: string
  contextLength: number
  /** Streams tokens, and then one `Finished` unless it is cut short. */
  generate(job: Job, signal?: AbortSignal): AsyncIterable<ServerToken | Finished>
}

export interface Job {
  /** The last is to be continued. */
  turns: Context["turns"]
  gbnf?: string
  schema?: { schema: object; strict: boolean }
  maxTokens: number
  sampling: Sampling
}

export interface ServerToken {
  text: string
  logProb?: number
  /** Best first. Empty text stands for a control token. */
  best?: { text: string; logProb: number }[]
}

export interface Finished {
  finish: "end" | "length"
}
