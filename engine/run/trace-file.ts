// A run as a JSON file: `{ format, version, run }`, where `run` is a finished CellRun.
import * as v from "valibot"
import { EspalierError, messageOf } from "../errors.ts"
import { createId } from "../ids.ts"
import { traceNode } from "../program/trace.ts"
import { parse } from "../schema.ts"
import { checkStates, fieldsOf, runFields, type CellRun } from "./record.ts"

const FORMAT = "espalier-trace"
const TRACE_VERSION = 1

/** Some 70,000 generated tokens. */
export const MAX_TRACE_BYTES = 64_000_000

const envelope = v.object({ format: v.literal(FORMAT), version: v.pipe(v.number(), v.minValue(1)) })
const content = v.object({ run: v.object({ ...runFields, inherited: v.array(traceNode), nodes: v.array(traceNode) }) })

export function formatTrace(run: CellRun): string {
  const { nodes, inherited } = run
  return `${JSON.stringify({ format: FORMAT, version: TRACE_VERSION, run: { ...fieldsOf(run), nodes, inherited } })}\n`
}

/** Throws an error that names the file and what is wrong with it. */
export async function readTrace(file: File, readText: (content: Blob) => Promise<string>): Promise<CellRun> {
  const refuse = (why: string): EspalierError => new EspalierError("invalid-argument", `${file.name} ${why}.`)
  if (file.size > MAX_TRACE_BYTES) {
    throw new EspalierError("limit", `${file.name} is over the ${MAX_TRACE_BYTES / 1e6} MB that a trace may take.`)
  }

  let parsed: unknown
  try {
    parsed = JSON.parse(await readText(file))
  } catch {
    throw refuse("is not a trace: it is not JSON, or it was cut short")
  }
  if (!v.is(envelope, parsed)) throw refuse("is JSON, but not a trace")
  if (parsed.version > TRACE_VERSION) throw refuse("was written by a newer version of Espalier")

  try {
    return checkStates({ ...parse(content, parsed).run, id: createId(), appending: [], recorded: true })
  } catch (error) {
    throw refuse(`is damaged: ${messageOf(error)}`)
  }
}
