// A notebook's runs as JSON, in links, exported files and examples. Reading one executes nothing.
import * as v from "valibot"
import { EspalierError, messageOf } from "../errors.ts"
import { createId } from "../ids.ts"
import { traceNode, type Candidate, type Token, type TraceNode } from "../program/trace.ts"
import { count, flag, parse, text } from "../schema.ts"
import {
  checkStates,
  fieldsOf,
  inputValue,
  isWaiting,
  outputsOf,
  runFields,
  type Output,
  type Outputs,
} from "./record.ts"

const RECORDING_VERSION = 1

export type Recording = v.InferOutput<typeof recording>
const recording = v.object({
  version: v.literal(RECORDING_VERSION),
  /** Each node once, however many runs have it. */
  nodes: v.array(traceNode),
  runs: v.array(
    v.object({
      ...runFields,
      /** Its place among the notebook's cells. */
      cell: count,
      stale: flag,
      /** Places in the recording's `nodes`. */
      nodes: v.array(count),
      inherited: v.array(count),
    }),
  ),
  inputs: v.array(v.tuple([text, inputValue])),
})

/** The cells of a notebook, in order. */
type CellList = readonly { id: string }[]

export function toRecording(cells: CellList, { runs, stale = {}, inputs = {} }: Outputs): Recording {
  const nodes: TraceNode[] = []
  const places = new Map<string, number>()
  const placeOf = (node: TraceNode): number => {
    if (!places.has(node.id)) places.set(node.id, nodes.push(nodeWithoutAddresses(node)) - 1)
    return places.get(node.id)!
  }
  const recorded = cells.flatMap(({ id }, cell): Recording["runs"] => {
    if (!runs[id]) return []
    const { outputs, ...fields } = fieldsOf(runs[id])
    const states = { inherited: runs[id].inherited.map(placeOf), nodes: runs[id].nodes.map(placeOf) }
    return [{ cell, ...fields, outputs: outputs.map(outputWithoutAddresses), stale: stale[id], ...states }]
  })
  const shown = new Set(cells.flatMap(({ id }) => outputsOf(runs[id], "input").map(({ name }) => name)))
  const filled = Object.entries(inputs).filter(([name]) => shown.has(name))
  return { version: RECORDING_VERSION, nodes, runs: recorded, inputs: filled }
}

/** For sending. Probabilities and times are rounded to five digits, which halves a link. */
export function formatRecording(cells: CellList, outputs: Outputs): string {
  const recorded = toRecording(cells, outputs)
  return JSON.stringify({ ...recorded, nodes: recorded.nodes.map(roundNode) })
}

/** Checks a recording. Each of its runs is marked as `recorded`, unless the data is known to be this browser's `own`. */
export function fromRecording(data: unknown, cells: CellList, { own = false } = {}): Required<Outputs> {
  if (Number((data as Partial<Recording> | null | undefined)?.version) > RECORDING_VERSION) {
    throw new EspalierError("unsupported", "The recording is from a newer version of Espalier.")
  }
  try {
    const { nodes, runs, inputs } = parse(recording, data)
    const loaded: Required<Outputs> = { runs: {}, stale: {}, inputs: Object.fromEntries(inputs) }
    for (const { cell, stale, ...fields } of runs) {
      const { id } = itemAt(cells, cell)
      if (loaded.runs[id]) throw new EspalierError("invalid-argument", "a cell has two runs")
      loaded.runs[id] = checkStates({
        ...fields,
        ...(!own && { recorded: true }),
        id: createId(),
        nodes: fields.nodes.map((place) => itemAt(nodes, place)),
        inherited: fields.inherited.map((place) => itemAt(nodes, place)),
        appending: [],
        replayable: fields.status === "done" || isWaiting(fields),
      })
      if (stale) loaded.stale[id] = true
    }
    return loaded
  } catch (cause) {
    const reason = messageOf(cause).replace(/\.$/, "")
    throw new EspalierError("invalid-argument", `The recording is damaged: ${reason}.`, { cause })
  }
}

/** A model's error may name the person's mirror or server, and settings must not travel. */
function withoutAddresses<Failure extends { code?: string; message: string }>(failure: Failure): Failure {
  if (failure.code !== "model") return failure
  const message = failure.message.replace(/https?:\/\/\S*[^\s.,:)]|\b[\w.-]+:\d{2,5}\b/g, "(an address)")
  return { ...failure, message }
}

function outputWithoutAddresses(output: Output): Output {
  if (output.type !== "evaluation") return output.type === "error" ? withoutAddresses(output) : output
  const columns = output.grid.columns.map((column) => ({
    ...column,
    outcomes: column.outcomes.map((each) =>
      each?.error ? { ...each, error: withoutAddresses({ code: each.code, message: each.error }).message } : each,
    ),
  }))
  return { ...output, grid: { ...output.grid, columns } }
}

function nodeWithoutAddresses(node: TraceNode): TraceNode {
  const { segment } = node
  if (segment.kind !== "append" || !segment.failure) return node
  return { ...node, segment: { ...segment, failure: withoutAddresses(segment.failure) } }
}

function itemAt<Item>(items: readonly Item[], place: number): Item {
  if (place >= items.length) throw new EspalierError("invalid-argument", "it names a cell or state that is not there")
  return items[place]
}

function roundNode({ segment, ...place }: TraceNode): TraceNode {
  if (segment.kind !== "append") return { ...place, segment }
  const dropped = segment.dropped.map((each) => ({ ...each, token: roundToken(each.token) }))
  return { ...place, segment: { ...segment, tokens: segment.tokens.map(roundToken), dropped } }
}

function roundToken(token: Token): Token {
  // Rounding the largest numbers up would make them infinite.
  const round = (value: number): number => (Math.abs(value) < 1e300 ? Number(value.toPrecision(5)) : value)
  const roundAll = (all?: Candidate[]): Candidate[] | undefined =>
    all?.map((each) => ({ ...each, logProb: round(each.logProb) }))
  const rounded = { ...token, candidates: roundAll(token.candidates), runnersUp: roundAll(token.runnersUp) }
  for (const key of ["logProb", "logMass", "entropy", "ms"] as const) rounded[key] &&= round(rounded[key])
  return rounded
}
