/** What to match, in terms that every engine can express. */
export type MatchTask =
  | { kind: "json"; schema: string }
  | { kind: "select"; options: string[] }
  | { kind: "substring"; text: string }
  | { kind: "regex"; source: string }
  | { kind: "gbnf" | "lark"; source: string }
  | { kind: "stop"; stop: string }

export interface Engine {
  name: string
  /** Does what is not timed: spells the task, and empties the caches. What it returns compiles, or throws to refuse. */
  prepare(task: MatchTask): () => Promise<Compiled> | Compiled
}

export interface Compiled {
  start(): Promise<Cursor> | Cursor
  free(): void
}

interface Cursor {
  mask(): Promise<Int32Array> | Uint32Array
  consume(id: number): boolean
}

/** A text's words, runs of white space and other characters: the chunks of `substring`. */
export function chunksOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+|\s+|./gu) ?? []
}
