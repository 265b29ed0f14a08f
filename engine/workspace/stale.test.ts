import { expect, test } from "vitest"
import type { CellRun, InputValue } from "../run/record.ts"
import { createId } from "../ids.ts"
import type { Cell } from "../notebook/notebook.ts"
import { Recorder } from "../run/recorder.ts"
import { basesNow, findStale } from "./stale.ts"

const cell = (id: string, source = id, kind: Cell["kind"] = "code"): Cell => ({ id, kind, source })
const [a, b, c] = [cell("a"), cell("b"), cell("c")]

function runOf({ id, source }: Cell): CellRun {
  const recorder = new Recorder({ id: createId(), source, seed: 0 })
  if (id === "b") recorder.add({ type: "input", name: "n", kind: "number", value: 1 })
  return recorder.snapshot("done")
}

const runs = { a: runOf(a), b: runOf(b), c: runOf(c) }
for (const [{ id }, basis] of basesNow({ cells: [a, b, c], runs })) runs[id].basis = basis

test.each<[string, string, Cell[], Record<string, CellRun>?, Record<string, InputValue>?]>([
  ["no change", "", [a, b, c]],
  ["an edit", "bc", [a, cell("b", "edited"), c]],
  ["a change of kind", "bc", [a, cell("b", "b", "handlebars"), c]],
  ["a deletion", "c", [a, c]],
  ["a move", "cb", [a, c, b]],
  ["a new cell", "c", [a, b, cell("new"), c]],
  ["prose and an empty cell", "", [cell("prose", "#", "markdown"), a, cell("empty", ""), b, c]],
  ["a rerun above", "bc", [a, b, c], { a: { ...runOf(a), basis: runs.a.basis } }],
  ["another input", "bc", [a, b, c], {}, { n: "2" }],
  ["the same input typed again", "", [a, b, c], {}, { n: "1" }],
])("%s makes %j stale", (_, expected, cells, changed = {}, inputs = {}) => {
  expect(Object.keys(findStale({ cells, runs: { ...runs, ...changed }, inputs })).join("")).toBe(expected)
})
