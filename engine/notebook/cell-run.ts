// What running a cell leaves behind, as plain JSON that can be stored, sent and displayed.
import type { Role, Token, TraceEvent, TraceNode } from "../program/trace.ts"
import type { SearchRecord } from "../search/index.ts"

export type RunStatus = "running" | "done" | "failed" | "stopped"

export interface CellRun {
  id: string
  status: RunStatus
  /** The cell's source as it ran. */
  source: string
  outputs: Output[]
  /** The states that it made, parents first. */
  nodes: TraceNode[]
  /** The states of earlier cells that it went on from or showed, with their ancestors, parents first. */
  inherited: TraceNode[]
  /** The appends under way. Each leaves when its node arrives. */
  appending: Appending[]
  /** The model that answered. Absent if the cell asked none. */
  model?: string
  /** For the spans that name no seed of their own. */
  seed: number
  /** In milliseconds since 1970. */
  startedAt: number
  /** Absent until it ends. */
  ms?: number
  /** It came with a link, a file or an example, and was not run here. */
  recorded?: true
}

export interface Appending {
  id: string
  parent: string | null
  role?: Role
  /** How many of the parent's last tokens are taken back, before `tokens`. */
  retract: number
  tokens: Token[]
}

export type Output = OutputBody & {
  /** How many of the run's `nodes` had been made by then, which places it among them. */
  after: number
}

export type OutputBody = LogOutput | ValueOutput | StateOutput | InputOutput | AskOutput | SearchOutput | ErrorOutput

export interface LogOutput {
  type: "log"
  level: "log" | "warn" | "error"
  text: string
}

/** The cell's last expression, unless that is `undefined`, a state, or nothing but states. */
export interface ValueOutput {
  type: "value"
  /** As a console would print it; a string is itself. */
  text: string
  /** The value itself, where it is small, plain JSON. */
  json?: unknown
}

/** A state that was logged, or was or stood in the last expression. */
export interface StateOutput {
  type: "state"
  /** One of the run's `nodes` or `inherited`; null is the empty state. */
  node: string | null
  /** Where it stood in an array or object, such as `[1]` or `best`. */
  label?: string
}

export type InputValue = string | number | boolean

/** A call of `input`, shown as a form field. */
export interface InputOutput {
  type: "input"
  name: string
  /** `json` stands for an array or object, edited as JSON text. */
  kind: "string" | "number" | "boolean" | "json"
  /** What the run used. Absent if it was required and missing. */
  value?: InputValue
}

export interface AskOutput {
  type: "ask"
  label: string
  /** Absent while the cell waits for it. */
  answer?: string
}

export interface SearchOutput {
  type: "search"
  query: string
  /** Absent while it is under way. */
  record?: SearchRecord
}

export interface ErrorOutput {
  type: "error"
  /** Such as "SyntaxError". */
  name: string
  message: string
  /** An `EspalierError`'s code. */
  code?: string
  /** In this cell's source, from 1. */
  line?: number
  column?: number
  /** The node of the state as far as a failed append had come. */
  partial?: string
}

/** What a cell reports as it runs. A node from an earlier cell is `inherited` before anything refers to it. */
export type RunEvent = TraceEvent | ({ type: "inherited" } & TraceNode) | { type: "output"; output: OutputBody }
