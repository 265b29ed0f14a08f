import { copyFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { Readable } from "node:stream"
import { expect, onTestFinished, test, vi } from "vitest"
import { startMirror } from "../engine/models/testing/mirror.ts"
import { main } from "./main.ts"
import { espalier, scratchFile, scratchFolder } from "./testing/command.ts"

test("a run lists what it found and what it left out, with a document's control characters inert", async () => {
  const notebook = scratchFile(`
    const given = { name: "a\\x1b[2J.txt", text: "A bonfire \\x1b[31m" }
    const docs = await index([file("rules.pdf"), file("scan.pdf"), given], { embeddings: false })
    ;(await docs.search("bonfire", { count: 2 })).map(({ text }) => text.slice(0, 15)).sort().join()`)
  for (const name of ["rules.pdf", "scan.pdf"]) {
    copyFileSync(`engine/documents/samples/${name}`, join(dirname(notebook), name))
  }
  const { code, stdout, stderr } = await espalier(["run", notebook])
  expect([code, stdout]).toEqual([0, "A bonfire \\u001b[31m,Bonfires\n\nBonfi\n"])
  expect(stderr).toMatch(/^scan\.pdf has no text\..*\n\(documents: .*rules\.pdf p\. 2 \d\.\d\d.* for "bonfire"\)\n$/)
  expect(stderr).not.toContain("\x1b")
})

test("a person at the terminal is asked before the download", async () => {
  vi.stubEnv("XDG_CACHE_HOME", scratchFolder())
  onTestFinished(() => void vi.unstubAllEnvs())
  const mirror = await startMirror({ folders: {} })
  onTestFinished(() => mirror.close())
  let written = ""
  const screen = { isTTY: true, write: (text) => (written += text) }
  const stdin = Object.assign(Readable.from(["n\n"]), { isTTY: true })
  const terminal = { stdin, stdout: screen, stderr: screen, env: { HF_ENDPOINT: mirror.url } }
  expect(await main(["run", scratchFile(`await index([{ name: "a", text: "Pears" }])`)], terminal)).not.toBe(0)
  expect(written).toMatch(/Download Xenova\/all-MiniLM-L6-v2 \(91 MB\)\? [^]*was not downloaded/)
  expect(mirror.requests).toEqual([])
})
