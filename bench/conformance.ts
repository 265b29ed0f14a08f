// npm run conformance -- PATH... [--verbose] [--schema-order]
//
// Checks json() against labelled instances. A path is a MaskBench sample (.jsonl: a line is { id, schema, tests }), a
// file of the JSON Schema Test Suite, or a folder of either. Fails if any invalid instance is accepted.

import { readdirSync, readFileSync, statSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { parseArgs } from "node:util"
import { EspalierError } from "../engine/errors.ts"
import { Decimal } from "../engine/matcher/json/decimal.ts"
import { jsonState } from "../engine/matcher/json/index.ts"
import { type Json, type JsonObject, parseJson } from "../engine/matcher/json/parse.ts"
import type { MatchState } from "../engine/matcher/match-state.ts"

interface Case {
  name: string
  schema: string
  instances: { valid: boolean; text: string }[]
}

interface SchemaOutcome {
  /** The cause, if the schema was refused. */
  refusal?: string
  validRejected: number
  invalidAccepted: number
}

const { values, positionals } = parseArgs({
  options: { verbose: { type: "boolean" }, "schema-order": { type: "boolean" } },
  allowPositionals: true,
})
if (positionals.length === 0) {
  console.error("Usage: npm run conformance -- PATH... [--verbose] [--schema-order]")
  process.exit(2)
}
const keyOrder = values["schema-order"] ? "schema" : "any"
const sets = new Map<string, Case[]>()
for (const file of positionals.flatMap(filesUnder)) {
  const set = file.endsWith(".jsonl") ? file : dirname(file)
  sets.set(set, [...(sets.get(set) ?? []), ...readCases(file)])
}
for (const [name, cases] of sets) report(name, cases, cases.map(check))

function filesUnder(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path]
  const names = readdirSync(path, { recursive: true, encoding: "utf8" })
  return names
    .filter((name) => /\.jsonl?$/.test(name))
    .sort()
    .map((name) => join(path, name))
}

function readCases(file: string): Case[] {
  const text = readFileSync(file, "utf8")
  const entries = file.endsWith(".jsonl")
    ? text
        .split("\n")
        .filter((line) => line.trim())
        .map(parseJson)
    : parseJson(text)
  return (entries as JsonObject[]).map((entry) => ({
    name: (entry.get("id") as string | undefined) ?? `${basename(file)}: ${entry.get("description") as string}`,
    schema: print(withDialect(entry.get("schema")!, file)),
    instances: (entry.get("tests") as JsonObject[]).map((test) => ({
      valid: test.get("valid") === true,
      text: (test.get("text") as string | undefined) ?? print(test.get("data")!),
    })),
  }))
}

/** The test suite's older drafts are told apart only by their folder. */
function withDialect(schema: Json, file: string): Json {
  const draft = /draft([467])\b/.exec(dirname(file))?.[1]
  if (!draft || !(schema instanceof Map)) return schema
  return new Map([["$schema", `http://json-schema.org/draft-0${draft}/schema#`], ...schema])
}

/** Compact JSON, with keys and numbers as the file had them. */
function print(value: Json): string {
  if (value instanceof Decimal) return value.spelling!
  if (Array.isArray(value)) return `[${value.map(print).join()}]`
  if (!(value instanceof Map)) return JSON.stringify(value)
  return `{${[...value].map(([key, member]) => `${JSON.stringify(key)}:${print(member)}`).join()}}`
}

function check({ name, schema, instances }: Case): SchemaOutcome {
  const outcome: SchemaOutcome = { validRejected: 0, invalidAccepted: 0 }
  const note = (message: string): void => {
    if (values.verbose) console.log(`  ${name}: ${message}`)
  }
  try {
    const start = jsonState(schema, { whitespace: "flexible", extraKeys: true, keyOrder })
    for (const { valid, text } of instances) {
      const rejection = rejectionOf(start, text)
      if (valid === !rejection) continue
      outcome[valid ? "validRejected" : "invalidAccepted"]++
      note(rejection ?? `ACCEPTED ${text.slice(0, 400)}`)
    }
  } catch (error) {
    if (!(error instanceof EspalierError)) throw error
    // To say that nothing matches is the right answer where nothing is valid.
    if (error.code === "empty-grammar" && !instances.some(({ valid }) => valid)) return outcome
    outcome.refusal = `${error.code} ${/"[^"]+"/.exec(error.message)?.[0] ?? ""}`.trim()
    note(error.message)
  }
  return outcome
}

/** Where a text fails, if it does. */
function rejectionOf(start: MatchState, text: string): string | undefined {
  const bytes = Buffer.from(text)
  let state = start
  for (const [at, byte] of bytes.entries()) {
    const next = state.next(byte)
    if (!next)
      return `rejected ${bytes.toString("utf8", Math.max(0, at - 50), at)}⟨here⟩${bytes.toString("utf8", at, at + 30)} at ${state.path()}`
    state = next
  }
  return state.accepts ? undefined : `unfinished ${text.slice(-50)}`
}

function report(name: string, cases: Case[], outcomes: SchemaOutcome[]): void {
  const share = (part: number, whole: number): string => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`
  const sum = (count: (outcome: SchemaOutcome, index: number) => number): number =>
    outcomes.map(count).reduce((a, b) => a + b, 0)
  const wrong = ({ validRejected, invalidAccepted }: SchemaOutcome): number => validRejected + invalidAccepted
  const size = (_: SchemaOutcome, index: number): number => cases[index].instances.length
  const right = sum((outcome, index) => (outcome.refusal ? 0 : size(outcome, index) - wrong(outcome)))
  const accepted = sum(({ invalidAccepted }) => invalidAccepted)
  console.log(name)
  console.log(
    `  schemas passing: ${share(
      sum((outcome) => Number(!outcome.refusal && !wrong(outcome))),
      cases.length,
    )}`,
  )
  console.log(`  instances judged rightly: ${share(right, sum(size))}`)
  console.log(`  schemas that reject a valid instance: ${sum(({ validRejected }) => Math.sign(validRejected))}`)
  for (const cause of new Set(outcomes.flatMap(({ refusal }) => refusal ?? []))) {
    console.log(`  refused, ${cause}: ${sum(({ refusal }) => Number(refusal === cause))}`)
  }
  console.log(`  invalid instances accepted: ${accepted}`)
  if (accepted > 0) process.exitCode = 1
}
