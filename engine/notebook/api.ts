// The names that every cell starts with.
import * as z from "zod"
import { classifier } from "../classifier/index.ts"
import type { DocumentIndex, DocumentSource } from "../documents/document.ts"
import { EspalierError } from "../errors.ts"
import type { NotebookFile } from "../files/file.ts"
import { evaluate } from "../evaluation/evaluate.ts"
import {
  capture,
  gen,
  json,
  oneOrMore,
  optional,
  quote,
  recursive,
  regex,
  repeat,
  rules,
  select,
  sequence,
  special,
  substring,
  think,
  zeroOrMore,
} from "../grammar/index.ts"
import { gbnf, lark } from "../notation/index.ts"
import { calculator, callTools, react, searchTool, type State, tool } from "../program/index.ts"
import type { Search } from "../search/index.ts"

/** The names that depend on where the notebook runs. */
export interface HostApi {
  /** The empty state of the chosen model, which loads at first use. */
  model: State
  /**
   * The empty state of another model, by its name on the hub, in WebLLM's list or on the notebook's server.
   * @example const judge = await loadModel("HuggingFaceTB/SmolLM2-360M-Instruct")
   */
  loadModel: (name: string) => Promise<State>
  input: Input
  /**
   * A file that is attached to the notebook. In the terminal, a path from the notebook's folder.
   * @example const rows = await file("reviews.csv").rows()
   */
  file: (name: string) => NotebookFile
  /**
   * Reads Markdown, text, HTML, PDF and Word documents, to search them by words and meaning. With
   * `embeddings: false` it searches by words alone, and needs no download.
   * @example const docs = await index([file("handbook.pdf"), { name: "note", text: "The office is in Oslo." }])
   */
  index: (documents: readonly DocumentSource[], options?: { embeddings?: boolean }) => Promise<DocumentIndex>
  /**
   * Waits for a line from the person.
   * @example lm = await lm.user(await ask("You")).assistant(gen())
   */
  ask: (label?: string) => Promise<string>
  /**
   * Searches the web.
   * @example const [first] = await search("espalier", { count: 3 })
   */
  search: Search
  console: Pick<Console, "log" | "info" | "debug" | "warn" | "error" | "assert" | "table">
}

/**
 * A form field in the page, `--input name=value` in the terminal, a JSON field when served. It has the type of its
 * fallback, and is required if it has none.
 * @example const city = input("city", "Oslo")
 */
export interface Input {
  (name: string, fallback?: string): string
  (name: string, fallback: number): number
  (name: string, fallback: boolean): boolean
  <Value extends object>(name: string, fallback: Value): Value
}

export const LIBRARY = {
  capture,
  gbnf,
  gen,
  json,
  lark,
  oneOrMore,
  optional,
  quote,
  recursive,
  regex,
  repeat,
  rules,
  select,
  sequence,
  special,
  substring,
  think,
  zeroOrMore,
  calculator,
  callTools,
  classifier,
  react,
  searchTool,
  tool,
  evaluate,
  EspalierError,
  z,
}

/** @public The editor declares the scope of a cell from it. */
export type CellApi = typeof LIBRARY & HostApi
