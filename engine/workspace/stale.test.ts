import fc from "fast-check"
import { expect, test } from "vitest"
import { createId } from "../ids.ts"
import type { Cell } from "../notebook/notebook.ts"
import { Recorder } from "../run/recorder.ts"
import { RunStore } from "./run-store.ts"
import { basesNow, basisNow, markStale } from "./stale.ts"

const cell = (id: string, source = id, kind: Cell["kind"] = "code"): Cell => ({ id, kind, source })
const [a, b, c] = [cell("a"), cell("b"), cell("c")]

function run(runs: RunStore, cellId: string, status = "done") {
  const { source } = runs.cell(cellId)
  const recorder = new Recorder({ id: createId(), source, seed: 0, basis: basisNow(runs.state, cellId) })
  if (cellId === "b") recorder.add({ type: "input", name: "n", kind: "number", value: 1 })
  runs.show(cellId, recorder.snapshot(status))
}

function afterRunning(cells: Cell[]) {
  const runs = new RunStore()
  runs.setCells(cells)
  for (const { id } of cells) run(runs, id)
  return runs
}

const staleIn = (cells) => cells.flatMap(({ id, isStale }) => (isStale ? id : [])).join("")

test.each<[string, string, (runs: RunStore) => void]>([
  ["no change", "", (runs) => runs.setCells([a, b, c])],
  ["an edit", "bc", (runs) => runs.setCells([a, cell("b", "edited"), c])],
  ["a change of kind", "bc", (runs) => runs.setCells([a, cell("b", "b", "handlebars"), c])],
  ["a deletion", "c", (runs) => runs.setCells([a, c])],
  ["a deletion that is undone", "", (runs) => (runs.setCells([a, c]), runs.setCells([a, b, c]))],
  ["a move", "cb", (runs) => runs.setCells([a, c, b])],
  ["a new cell", "c", (runs) => runs.setCells([a, b, cell("new"), c])],
  [
    "prose and an empty cell",
    "",
    (runs) => runs.setCells([cell("prose", "#", "markdown"), a, cell("empty", ""), b, c]),
  ],
  ["a rerun above", "bc", (runs) => run(runs, "a")],
  ["another input", "bc", (runs) => runs.update({ inputs: { n: "2" } })],
  ["the same input typed again", "", (runs) => runs.update({ inputs: { n: "1" } })],
])("%s makes %j stale", (_, expected, change) => {
  const runs = afterRunning([a, b, c])
  change(runs)
  expect(staleIn(runs.state.cells)).toBe(expected)
})

test("the marks and bases that are worked out from a change downwards are those of a look at every cell", () => {
  const ids = ["a", "b", "c", "d", "e"]
  const id = fc.constantFrom(...ids)
  const anyCell = fc.record({
    id,
    source: fc.constantFrom("", "1", "2"),
    kind: fc.constantFrom("code", "markdown", "handlebars"),
  })
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.record({ id, status: fc.constantFrom("done", "done", "running") }) },
    {
      weight: 1,
      arbitrary: fc.record({ cells: fc.uniqueArray(anyCell, { selector: (each) => each.id, minLength: 3 }) }),
    },
  )
  fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 40 }), (steps) => {
      const runs = afterRunning(ids.map((each) => cell(each)))
      for (const each of steps) {
        if (each.cells) runs.setCells(each.cells)
        else run(runs, each.id, each.status)
        const { cells } = runs.state
        expect(staleIn(cells)).toBe(staleIn(markStale(runs.state)))
        for (const [place, basis] of basesNow(cells)) expect(basisNow(runs.state, cells[place].id)).toBe(basis)
      }
    }),
  )
})
