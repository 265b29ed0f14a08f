import fc from "fast-check"
import { beforeEach, expect, test } from "vitest"
import { createCell } from "../../../engine/notebook/notebook.ts"
import {
  blankCell,
  copyOf,
  deleteCell,
  insertCell,
  moveCell,
  openNotebook,
  pasteCell,
  restoreCell,
  setCellKind,
  setReadOnly,
  setTitle,
  updateCell,
  useNotebook,
} from "./store.ts"

const cells = () => useNotebook.getState().notebook.cells
const sources = () =>
  cells()
    .map((cell) => cell.source)
    .join("")
const open = (text) => openNotebook({ title: "", cells: Array.from(text, (source) => createCell("code", source)) })

beforeEach(() => open("abc"))

test("a cell moves past its neighbour, and not off either end", () => {
  moveCell(cells()[0].id, -1)
  moveCell(cells()[2].id, 1)
  expect(sources()).toBe("abc")
  moveCell(cells()[0].id, 1)
  expect(sources()).toBe("bac")
})

test("restoring undoes any series of deletions", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 7 }), (picks) => {
      open("abcdefgh")
      const before = cells()
      for (const pick of picks) deleteCell(cells()[pick % cells().length].id)
      for (const _ of picks) restoreCell()
      expect(cells()).toEqual(before)
    }),
  )
})

test("a cell that is cut keeps its id, to which its runs belong, at the first paste", () => {
  const [cut] = cells()
  deleteCell(cut.id)
  pasteCell(1, cut)
  pasteCell(3, cut)
  restoreCell()
  expect([sources(), cells().map(({ id }) => id === cut.id)]).toEqual(["baca", [false, true, false, false]])
})

test("a notebook always has a cell, and one of them is selected", () => {
  open("a")
  deleteCell(cells()[0].id)
  expect(cells()).toMatchObject([{ id: useNotebook.getState().selectedId, source: "" }])
})

test("a change that changes nothing is no edit, so it forks no example", () => {
  const { notebook } = useNotebook.getState()
  updateCell(cells()[0].id, { source: "a" })
  updateCell("gone", { source: "x" })
  setCellKind(cells()[0].id, "code")
  expect(useNotebook.getState().notebook).toBe(notebook)
})

test("a new Handlebars cell takes a name that the notebook does not use", () => {
  expect(blankCell("handlebars").name).toBe("lm")
  updateCell(cells()[0].id, { source: "let lm = model" })
  setCellKind(cells()[1].id, "handlebars")
  expect([cells()[1].name, blankCell("handlebars").name]).toEqual(["lm2", "lm3"])
})

test("a Handlebars cell has its name again after a change of kind, and its copy has another", () => {
  insertCell(0, createCell("handlebars", "Once", "story"))
  for (const kind of ["markdown", "code", "handlebars"]) setCellKind(cells()[0].id, kind)
  const [cell] = cells()
  expect([cell.name, copyOf(cell).name]).toEqual(["story", "story2"])
  deleteCell(cell.id)
  expect(copyOf(cell).name).toBe("story")
})

test("a read-only notebook ignores every edit", () => {
  setReadOnly(true)
  const before = useNotebook.getState()
  setTitle("x")
  insertCell(0)
  updateCell(cells()[0].id, { source: "x" })
  moveCell(cells()[0].id, 1)
  deleteCell(cells()[0].id)
  expect(useNotebook.getState()).toBe(before)
})
