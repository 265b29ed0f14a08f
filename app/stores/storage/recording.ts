// A notebook's runs as JSON: in links, exported files, examples and the database. Nothing in it is ever executed.
import * as v from "valibot"
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { CellRun, Output } from "../../../engine/notebook/cell-run.ts"
import { MAX_CELLS } from "../../../engine/notebook/format.ts"
import { createId, type Notebook } from "../../../engine/notebook/notebook.ts"
import type { Candidate, Token, TraceNode } from "../../../engine/program/trace.ts"
import type { LoadedRuns } from "../workspace/ledger.ts"
import { checkLineage } from "../workspace/lineage.ts"
import { conform, count, inputValue, maybe, runFields, text, traceNode } from "../workspace/shapes.ts"

const RECORDING_VERSION = 1

const recording = v.object({
  version: v.literal(RECORDING_VERSION),
  /** Each node once, however many runs have it. */
  nodes: v.array(traceNode),
  runs: v.pipe(
    v.array(
      v.object({
        ...runFields,
        /** Its place among the notebook's cells. */
        cell: count,
        stale: maybe(v.literal(true)),
        /** Places in the recording's `nodes`. */
        nodes: v.array(count),
        inherited: v.array(count),
      }),
    ),
    v.maxLength(MAX_CELLS),
  ),
  inputs: v.array(v.tuple([text, inputValue])),
})

export type Recording = v.InferOutput<typeof recording>

/** For sending. Probabilities and times are rounded to five digits, which halves a link. */
export function formatRecording({ cells }: Notebook, outputs: LoadedRuns): string {
  const recorded = toRecording(
    cells.map(({ id }) => id),
    outputs,
  )
  return JSON.stringify({ ...recorded, nodes: recorded.nodes.map(roundNode) })
}

/** For what others have sent: checks it, and marks each run as a recording. */
export function parseRecording(json: string, notebook: Notebook): LoadedRuns {
  return fromForeignRecording(parseOrNothing(json), notebook)
}

/** Text that is not JSON is then reported like any other damage. */
export function parseOrNothing(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

export function fromForeignRecording(data: unknown, { cells }: Notebook): LoadedRuns {
  const outputs = fromRecording(
    data,
    cells.map(({ id }) => id),
  )
  for (const run of Object.values(outputs.runs)) run.recorded = true
  return outputs
}

/** Runs that are under way are left out. */
export function toRecording(cellIds: string[], { runs, stale = {}, inputs = {} }: LoadedRuns): Recording {
  const nodes: TraceNode[] = []
  const places = new Map<string, number>()
  const placeOf = (node: TraceNode): number => {
    if (!places.has(node.id)) places.set(node.id, nodes.push(node) - 1)
    return places.get(node.id)!
  }
  const finished = cellIds.flatMap((cellId, cell): Recording["runs"] => {
    if (!runs[cellId]) return []
    const { status, source, model, seed, startedAt, ms, recorded, ...run } = runs[cellId]
    if (status === "running") return []
    const outputs = run.outputs.map(withoutAddresses)
    const states = { inherited: run.inherited.map(placeOf), nodes: run.nodes.map(placeOf) }
    return [{ cell, status, source, outputs, model, seed, startedAt, ms, recorded, stale: stale[cellId], ...states }]
  })
  const fields = new Set(finished.flatMap(({ outputs }) => outputs.map((each) => each.type === "input" && each.name)))
  return {
    version: RECORDING_VERSION,
    nodes,
    runs: finished,
    inputs: Object.entries(inputs).filter(([name]) => fields.has(name)),
  }
}

export function fromRecording(data: unknown, cellIds: string[]): Required<LoadedRuns> {
  if (Number((data as Partial<Recording> | null | undefined)?.version) > RECORDING_VERSION) {
    throw new EspalierError("unsupported", "The recording is from a newer version of Espalier.")
  }
  try {
    const { nodes, runs, inputs } = conform(recording, data)
    const loaded: Required<LoadedRuns> = { runs: {}, stale: {}, inputs: Object.fromEntries(inputs) }
    for (const { cell, stale, ...fields } of runs) {
      const cellId = itemAt(cellIds, cell)
      const run: CellRun = {
        ...fields,
        id: createId(),
        nodes: fields.nodes.map((place) => itemAt(nodes, place)),
        inherited: fields.inherited.map((place) => itemAt(nodes, place)),
        appending: [],
      }
      checkLineage(run)
      loaded.runs[cellId] = run
      if (stale) loaded.stale[cellId] = true
    }
    return loaded
  } catch (cause) {
    const reason = messageOf(cause).replace(/\.$/, "")
    throw new EspalierError("invalid-argument", `The recording is damaged: ${reason}.`, { cause })
  }
}

/** A model's error may name the person's mirror or server, and settings must not travel. */
function withoutAddresses(output: Output): Output {
  if (output.type !== "error" || output.code !== "model") return output
  return { ...output, message: output.message.replace(/https?:\/\/\S*[^\s.,:)]|\b[\w.-]+:\d{2,5}\b/g, "(an address)") }
}

function itemAt<Item>(items: Item[], place: number): Item {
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
