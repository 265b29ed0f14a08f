import { expect, test, vi } from "vitest"
import { IndexPool } from "../documents/pool.ts"
import { createAttachment } from "../files/attachment.ts"
import { outputsOf } from "../run/record.ts"
import { open } from "./testing/open.ts"

const INDEX = `const docs = await index([file("a.md"), { name: "b", text: "Plums ripen late." },
  { name: "c.txt", bytes: new TextEncoder().encode("Figs like walls.") }], { embeddings: false })`
const attach = async (text) => [await createAttachment("a.md", new Blob([text]))]
const files = await attach("# Pears\n\nPrune them in July.")

function indexer() {
  const pool = new IndexPool()
  return { build: vi.spyOn(pool, "build"), loadIndexer: async () => pool }
}

async function valueOf(page, id) {
  const run = await page.run(id)
  return outputsOf(run, "error")[0]?.message ?? page.valueOf(id)
}

test("a cell indexes files, text and bytes, and its run keeps what a search found", async () => {
  const page = open([INDEX, `(await docs.search("prune figs")).map(({ source }) => source).sort().join()`], {
    files,
    ...indexer(),
  })
  await page.run(0)
  expect(await valueOf(page, "1")).toBe("a.md,c.txt")
  const { runs } = page.saved()
  expect(outputsOf(runs[0], "index")).toMatchObject([{ summary: { sources: ["a.md", "b", "c.txt"], passageCount: 3 } }])
  expect(outputsOf(runs[1], "retrieval")[0].passages).toContainEqual(
    expect.objectContaining({ source: "a.md", start: 0, end: 28, text: "# Pears\n\nPrune them in July." }),
  )
})

test("after a reload the index is made only when a search is not in the record", async () => {
  const cells = [INDEX, `const [found] = await docs.search("plums")`, `found.text`, `await docs.text("c.txt")`]
  const page = open(cells, { files, ...indexer() })
  await page.run(0, 1)
  const host = indexer()
  const reloaded = page.reload(host)
  expect(await valueOf(reloaded, "2")).toBe("Plums ripen late.")
  expect(host.build).not.toHaveBeenCalled()
  expect(await valueOf(reloaded, "3")).toBe("Figs like walls.")
  expect(host.build).toHaveBeenCalledOnce()
})

test("a replaced file marks its index stale, and the next run searches the new text", async () => {
  const page = open([`${INDEX}; (await docs.search("prune"))[0].text`], { files, ...indexer() })
  await valueOf(page, "0")
  page.setFiles(await attach("Prune in March."))
  expect(page.saved().stale).toEqual({ 0: true })
  expect(await valueOf(page, "0")).toBe("Prune in March.")
})

test("an index that the pool has let go is made again", async () => {
  const source = `const all = []
    for (let n = 0; n < 20; n++) all.push(await index([{ name: "n", text: "pear " + n }], { embeddings: false }));
    (await Promise.all(all.map((docs) => docs.search("pear")))).map(([{ text }]) => text.slice(5)).join("")`
  const host = indexer()
  expect(await valueOf(open([source], host), "0")).toBe("012345678910111213141516171819")
  expect(host.build.mock.calls.length).toBeGreaterThan(20)
})

test("a run keeps a thousand passages, and later searches still work", async () => {
  const page = open(
    [`${INDEX}; let n = 0; for (let i = 0; i < 400; i++) n += (await docs.search("pear plum fig")).length; n`],
    { files, ...indexer() },
  )
  expect(await valueOf(page, "0")).toBe("1200")
  expect(outputsOf(page.cell(0).run, "retrieval")).toHaveLength(334)
})

test("a file that is not attached is named", async () => {
  expect(await valueOf(open([INDEX], indexer()), "0")).toContain('no file "a.md"')
})
