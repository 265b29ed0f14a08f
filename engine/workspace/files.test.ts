import { expect, test } from "vitest"
import { createAttachment } from "../files/attachment.ts"
import { createCell, filesNamedIn } from "../notebook/notebook.ts"
import { outputsOf } from "../run/record.ts"
import { formatRecording, fromRecording } from "../run/recording.ts"
import { open } from "./testing/open.ts"

const attach = (name, content) => createAttachment(name, new Blob([content]))
const errorOf = (run) => outputsOf(run, "error")[0]?.message
const CELLS = ['const rows = await file("a.csv").rows()', "rows.map((row) => row.id).join()"]

test("a cell reads its own notebook's files in every form, and no other's", async () => {
  const files = [await attach("a.csv", "id\n007"), await attach("b.json", Buffer.from("\uFEFF[1]", "utf16le"))]
  const source = '[await file("./a.csv").text(), await file("b.json").json(), (await file("b.json").bytes())[0]].join()'
  const [mine, other] = [open([source, 'await file("A.csv").text()'], { files }), open([source])]
  await mine.run(0)
  expect(mine.valueOf(0)).toBe("id\n007,1,255")
  expect(errorOf(await mine.run(1))).toContain('no file "A.csv". It has "a.csv", "b.json".')
  expect(errorOf(await other.run(0))).toContain('no file "./a.csv"')
})

test("a file's readers, and the cells below them, are stale for as long as it differs", async () => {
  const [first, second, unread] = await Promise.all([
    attach("a.csv", "id\n1"),
    attach("a.csv", "id\n2"),
    attach("b", ""),
  ])
  const workspace = open(["1", ...CELLS])
  const staleWith = (...files) => (workspace.setFiles(files), Object.keys(workspace.saved().stale).join())
  await workspace.run(0, 1)
  expect(staleWith(first)).toBe("1")
  await workspace.run(1, 2)
  expect([staleWith(first, unread), staleWith(second), staleWith(), staleWith(first)]).toEqual(["", "1,2", "1,2", ""])
})

test("after a reload the rows come back from the file, but never from one that has changed", async () => {
  const workspace = open(CELLS, { files: [await attach("a.csv", "id\nsecret")] })
  await workspace.run(0)
  expect(JSON.stringify(workspace.saved().runs)).not.toContain("secret")

  const same = workspace.reload()
  await same.run(1)
  expect(same.valueOf(1)).toBe("secret")
  const changed = workspace.reload({ files: [await attach("a.csv", "id\n2")] })
  expect(errorOf(await changed.run(1))).toContain("that ran before a.csv changed. Run that cell first")
})

test("a changed file is named as the cause further down too, but not for a cell that never ran", async () => {
  const sources = [CELLS[0], "const [first] = rows", "const other = 1", "first", "other"]
  const workspace = open(sources, { files: [await attach("a.csv", "id\n1")] })
  await workspace.run(0, 1)
  const changed = workspace.reload({ files: [await attach("a.csv", "id\n2")] })
  expect(errorOf(await changed.run(3))).toContain("ran before a.csv changed")
  expect(errorOf(await changed.run(4))).toContain("has not run")
})

test("a recording that came without its file is stale only once another is attached", async () => {
  const workspace = open(CELLS, { files: [await attach("a.csv", "id\n1")] })
  await workspace.run(0, 1)
  const sent = formatRecording(workspace.state().cells, workspace.saved())
  const shared = open(CELLS, { outputs: (cells) => fromRecording(JSON.parse(sent), cells) })
  expect(shared.saved().stale).toEqual({})
  shared.setFiles([await attach("a.csv", "id\n2")])
  expect(shared.saved().stale).toEqual({ 0: true, 1: true })
})

test("the files that code names are found without running it", () => {
  const named = (...sources) => filesNamedIn(sources.map((source) => createCell("code", source)))
  expect(named('file("a"), file( `b` )', "file('a'); profile('c'); x.file('d'); file(`${e}`)\n  // file('f')")).toEqual(
    ["a", "b"],
  )
  expect(named('["a.md", "b c.PDF", "https://x.org/d.pdf"].map(file)')).toEqual(["a.md", "b c.PDF"])
  expect(named('const name = input("data", "a.csv")', "file(name)")).toEqual(["a.csv"])
  expect(named("function file(name) {}", 'file("a")')).toEqual([])
})
