// A run as a JSON file: `{ format, version, run }`, where `run` is a finished CellRun.
import * as v from "valibot"
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { decodeText } from "../../../engine/notebook/decode-text.ts"
import { createId } from "../../../engine/notebook/notebook.ts"
import { checkLineage } from "../../stores/workspace/lineage.ts"
import { conform, runFields, traceNode } from "../../stores/workspace/shapes.ts"
import { formatBytes } from "../../ui/format.ts"

const FORMAT = "espalier-trace"
const TRACE_VERSION = 1

/** Some 70,000 generated tokens. */
export const MAX_TRACE_BYTES = 64_000_000

const envelope = v.object({ format: v.literal(FORMAT), version: v.pipe(v.number(), v.minValue(1)) })
const content = v.object({ run: v.object({ ...runFields, inherited: v.array(traceNode), nodes: v.array(traceNode) }) })

export function formatTrace({ id: _id, appending: _appending, ...run }: CellRun): string {
  return `${JSON.stringify({ format: FORMAT, version: TRACE_VERSION, run })}\n`
}

/** Throws an error that names the file and what is wrong with it. */
export async function readTrace(file: File): Promise<CellRun> {
  const refuse = (why: string): EspalierError => new EspalierError("invalid-argument", `${file.name} ${why}.`)
  if (file.size > MAX_TRACE_BYTES)
    throw new EspalierError("limit", `${file.name} is over the ${formatBytes(MAX_TRACE_BYTES)} that a trace may take.`)

  let parsed: unknown
  try {
    parsed = JSON.parse(decodeText(new Uint8Array(await file.arrayBuffer())))
  } catch {
    throw refuse("is not a trace: it is not JSON, or it was cut short")
  }
  if (!v.is(envelope, parsed)) throw refuse("is JSON, but not a trace")
  if (parsed.version > TRACE_VERSION) throw refuse("was written by a newer version of Espalier")

  try {
    const { run } = conform(content, parsed)
    checkLineage(run)
    return { ...run, id: createId(), appending: [], recorded: true }
  } catch (error) {
    throw refuse(`is damaged: ${messageOf(error)}`)
  }
}
