// One run of one cell, as plain JSON that can be stored, sent, displayed and run again.
import * as v from "valibot"
import { indexSummary, passage } from "../documents/document.ts"
import { EspalierError } from "../errors.ts"
import { fileStamp } from "../files/attachment.ts"
import {
  grammar,
  progress,
  traceNode,
  type Progress,
  type Role,
  type TokenDelta,
  type TraceNode,
} from "../program/trace.ts"
import { count, flag, id, json, number, text, time } from "../schema.ts"
import type { SearchRecord } from "../search/index.ts"
import { grid, type Grid, type OneRow } from "./grid.ts"
import { table } from "./table.ts"

export type InputValue = v.InferOutput<typeof inputValue>
export const inputValue = v.union([text, number, v.boolean()])

export const errorOutput = v.object({
  type: v.literal("error"),
  /** Such as "SyntaxError". */
  name: text,
  message: text,
  /** An `EspalierError`'s code. */
  code: v.optional(text),
  /** An input is at fault, and not the cell. */
  badInput: flag,
  /** In this cell's source, from 1. */
  line: v.optional(count),
  column: v.optional(count),
  /** How many characters from there are at fault, where that is known. */
  length: v.optional(count),
  /** The node of the state as far as a failed append had come. */
  partial: v.optional(id),
})

const cellOutput = v.variant("type", [
  v.object({
    type: v.literal("log"),
    level: v.picklist(["log", "warn", "error"]),
    text,
    /** It reports a failed `console.assert`. */
    assertion: flag,
    /** From `console.table`. */
    table: v.optional(table),
  }),
  // The cell's last expression, unless that is `undefined`, a state, or nothing but states.
  v.object({
    type: v.literal("value"),
    /** As a console would print it; a string is itself. */
    text,
    /** The value itself, where it is small, plain JSON. */
    json: v.optional(json),
    /** Where it is an array of objects. */
    table: v.optional(table),
    grammar: v.optional(grammar),
  }),
  // A state that was logged, or was or stood in the last expression.
  v.object({
    type: v.literal("state"),
    /** One of the run's `nodes` or `inherited`; null is the empty state. */
    node: v.nullable(id),
    /** Where it stood in an array or object, such as `[1]` or `best`. */
    label: v.optional(text),
  }),
  // A call of `input`, shown as a form field.
  v.object({
    type: v.literal("input"),
    name: text,
    /** `json` stands for an array or object, edited as JSON text. */
    kind: v.picklist(["string", "number", "boolean", "json"]),
    /** What the run used. Absent if it was required and missing. */
    value: v.optional(inputValue),
    /** The default in the code. */
    fallback: v.optional(inputValue),
  }),
  errorOutput,
])

const searchRecord = v.object({
  query: text,
  provider: v.custom<SearchRecord["provider"]>((provider) => typeof provider === "string"),
  count: number,
  results: v.array(v.object({ title: text, url: text, snippet: text })),
  cached: v.boolean(),
  fetchedAt: time,
  ms: number,
  error: v.optional(text),
})

/** A cell reports its own outputs. Its questions, searches and grids are written down by whoever answers them. */
export type OutputBody = v.InferOutput<typeof outputBody>
const outputBody = v.variant("type", [
  cellOutput,
  v.object({ type: v.literal("evaluation"), grid }),
  v.object({ type: v.literal("ask"), label: text, answer: v.optional(text) }),
  v.object({
    type: v.literal("search"),
    query: text,
    pending: flag,
    /** Absent if it reached no provider. `error` may then say why. */
    record: v.optional(searchRecord),
    error: v.optional(text),
  }),
  // A call of `index`. It has `progress` while it is under way, and no `summary` if it failed.
  v.object({
    type: v.literal("index"),
    key: id,
    embeddings: v.boolean(),
    progress: v.optional(v.object({ phase: v.picklist(["read", "download", "embed"]), loaded: count, total: count })),
    summary: v.optional(indexSummary),
  }),
  // A search of the index that has this key.
  v.object({ type: v.literal("retrieval"), key: id, query: text, count, minScore: number, passages: v.array(passage) }),
])

export type OutputOf<Type extends OutputBody["type"]> = Extract<OutputBody, { type: Type }>

/** `after` is how many of the run's `nodes` had been made by then, which places it among them. */
export type Output = v.InferOutput<typeof output>
const output = v.intersect([outputBody, v.object({ after: count })])

/** What a cell reports as it runs. It sends a node as `inherited` only if no run above has it. */
export type CellEvent = v.InferOutput<typeof cellEvent>
export const cellEvent = v.variant("type", [
  v.object({ type: v.picklist(["node", "inherited"]), ...traceNode.entries }),
  v.object({ type: v.literal("output"), output: cellOutput }),
  v.object({ type: v.literal("progress"), progress: v.optional(progress) }),
])

/** A question to the model about a state, such as that of `rank`, which made no new state. */
export interface RecordedCall extends v.InferOutput<typeof recordedCall> {}
const recordedCall = v.object({
  method: text,
  state: v.nullable(id),
  model: v.optional(text),
  /** Without its context, which is the state's. */
  request: json,
  result: json,
})

/** A run that has ended, but for its nodes, which each format stores in its own way. */
export const runFields = {
  status: v.picklist(["done", "failed", "stopped"]),
  /** It was saved while it ran, and can go on from there. */
  unfinished: flag,
  /** The cell's source as it ran. */
  source: text,
  outputs: v.array(output),
  calls: v.optional(v.array(recordedCall)),
  /** The files that it read, or looked for. */
  files: v.optional(v.array(fileStamp)),
  /** The appends that the person chose to keep, from a branch or a sample. Later runs of the cell reuse them. */
  kept: v.optional(v.object({ label: text, model: v.optional(text), nodes: v.array(id) })),
  /** The model that answered. Absent if the cell asked none. */
  model: v.optional(text),
  /** For the spans that name no seed of their own. */
  seed: count,
  startedAt: time,
  /** Absent until it ends. */
  ms: v.optional(number),
  /** It came with a link, a file or an example, and was not run here. */
  recorded: flag,
}

export interface RunFields extends v.InferOutput<v.ObjectSchema<typeof runFields, undefined>> {}

export type RunStatus = RunFields["status"] | "running"

export interface CellRun extends Omit<RunFields, "status"> {
  id: string
  status: RunStatus
  /** The states that it made, parents first. */
  nodes: TraceNode[]
  /** The states of earlier runs that it refers to, with their ancestors, parents first. */
  inherited: TraceNode[]
  /** The appends under way. Each leaves when its node arrives. */
  appending: Appending[]
  /** Of long work that is under way and shows no transcript. */
  progress?: Progress
  /** A hash of what it was made from, beside its source and inputs. Without one, it is stale. */
  basis?: number
  /** Its code came to an end by itself, so replaying it gives back its variables. */
  replayable?: boolean
  /** It is of one row of an evaluation. Such a run is never a cell's own. */
  only?: OneRow
}

export interface Appending extends TokenDelta {
  id: string
  parent: string | null
  role?: Role
}

/** A notebook's runs and stale marks by cell id, and what the person has put in its fields by name. */
export interface Outputs {
  runs: Record<string, CellRun>
  stale?: Record<string, true>
  inputs?: Record<string, InputValue>
}

export function outputsOf<Type extends OutputBody["type"]>(run: CellRun | undefined, type: Type): OutputOf<Type>[] {
  return (run?.outputs.filter((each) => each.type === type) ?? []) as OutputBody[] as OutputOf<Type>[]
}

export function gridsOf(run: CellRun): Grid[] {
  return outputsOf(run, "evaluation").map((each) => each.grid)
}

/** Whether it has a question open, or had one when it was saved. */
export function isWaiting(run: Pick<CellRun, "status" | "unfinished" | "outputs">): boolean {
  const isOpen = (each: Output): boolean => each.type === "ask" && each.answer === undefined
  return (run.status === "running" || run.unfinished === true) && run.outputs.some(isOpen)
}

export function inputsUsedBy(run: CellRun): Record<string, unknown> {
  return Object.fromEntries(outputsOf(run, "input").map(({ name, value }) => [name, value]))
}

/** What a field holds now: what was typed in it, or else its default. */
export function fieldValue(field: OutputOf<"input">, inputs: Record<string, InputValue>): InputValue | undefined {
  return Object.hasOwn(inputs, field.name) ? inputs[field.name] : (field.fallback ?? field.value)
}

/** What is stored of a run, but for its nodes. One that is under way is stored as if it had stopped here. */
export function fieldsOf(run: CellRun): RunFields {
  const { status, unfinished, source, calls, files, kept, model, seed, startedAt, ms, recorded } = run
  const ending = status === "running" ? ({ status: "stopped", unfinished: true } as const) : { status, unfinished }
  const outputs = run.outputs.map(notPending)
  return { ...ending, source, outputs, calls, files, kept, model, seed, startedAt, ms, recorded }
}

export function notPending(each: Output): Output {
  if (each.type === "index" && each.progress) return { ...each, progress: undefined }
  return each.type === "search" && each.pending ? { ...each, pending: undefined } : each
}

/** The ids of the states that a run refers to, beside the parents of its own. */
function referencesOf({ outputs, calls = [], kept }: Pick<CellRun, "outputs" | "calls" | "kept">): string[] {
  return [...outputs.map(stateOf), ...calls.map(({ state }) => state), ...(kept?.nodes ?? [])].filter(
    (node) => node !== null,
  )
}

export function stateOf(body: OutputBody): string | null {
  return body.type === "state" ? body.node : body.type === "error" ? (body.partial ?? null) : null
}

/** Throws unless the run's states form a tree that holds every state that it refers to. */
export function checkStates(run: CellRun): CellRun {
  const known = new Set<string | null>([null])
  for (const node of [...run.inherited, ...run.nodes]) {
    if (!known.has(node.parent)) throw missingState()
    if (known.has(node.id)) throw repeatedState()
    known.add(node.id)
  }
  if (!referencesOf(run).every((node) => known.has(node))) throw missingState()
  return run
}

/** A run from its own nodes' ids. What it inherits follows from those and from what it refers to. */
export function withStates(
  run: Omit<CellRun, "nodes" | "inherited" | "appending"> & { nodes: string[] },
  all: ReadonlyMap<string, TraceNode>,
): CellRun {
  const nodes = run.nodes.map((each) => all.get(each)).filter((node) => node !== undefined)
  if (nodes.length < run.nodes.length) throw missingState()
  const inherited = statesBehind([...nodes.map(({ parent }) => parent), ...referencesOf(run)], all, run.nodes)
  return checkStates({ ...run, nodes, inherited, appending: [] })
}

/** The nodes that it takes to have these states, beyond the `known` ones, parents first. */
export function statesBehind(
  states: (string | null)[],
  all: ReadonlyMap<string, TraceNode>,
  known: Iterable<string>,
): TraceNode[] {
  const found = new Set(known)
  return states.flatMap((state) => {
    const chain = ancestry(state, (each) => all.get(each), found)
    for (const node of chain) found.add(node.id)
    return chain
  })
}

/** The nodes from `last` back to the first whose parent is `known`, parents first. */
export function ancestry(
  last: string | null,
  find: (id: string) => TraceNode | undefined,
  known: { has(id: string): boolean },
): TraceNode[] {
  const chain = new Set<TraceNode>()
  for (let next = last; next !== null && !known.has(next);) {
    const node = find(next)
    if (!node || chain.has(node)) throw missingState()
    chain.add(node)
    next = node.parent
  }
  return [...chain].reverse()
}

const missingState = (): EspalierError => new EspalierError("invalid-argument", "a state is missing")
export const repeatedState = (): EspalierError => new EspalierError("invalid-argument", "a state occurs twice")
