import fc from "fast-check"
import { readFileSync } from "node:fs"
import { gunzipSync, gzipSync } from "node:zlib"
import { expect, test } from "vitest"
import { explain } from "../../../engine/decode/explain.ts"
import { createCell } from "../../../engine/notebook/notebook.ts"
import { mutatedJson, mutatedText, unlessRefused } from "../../../engine/testing/mutations.ts"
import { standalonePage } from "../../features/export/standalone.tsx"
import { layoutsOf } from "../../features/transcript/testing/record.ts"
import { isOverruled } from "../../../engine/run/counts.ts"
import { readLink } from "./link.ts"
import { formatRecording, parseRecording } from "./recording.ts"

const link = readFileSync(new URL("samples/link-v1.txt", import.meta.url), "utf8")
  .trim()
  .slice(1)
const [text, recording] = link
  .split("&")
  .map((field) => gunzipSync(Buffer.from(field.split("=")[1], "base64url")).toString())
const pack = (content: string) => gzipSync(content).toString("base64url")

test("any link opens, or is refused with a plain error", async () => {
  const repacked = fc
    .tuple(mutatedText([text], ["\n// %%\n", "`"]), mutatedText([recording], ["{", "[", ",", "9"]))
    .map(([notebook, runs]) => `nb1=${pack(notebook)}&run1=${pack(runs)}`)
  const garbled = mutatedText(
    [link, link.split("&")[0]],
    ["&", "=", "%", "%0A", "nb1=", "nb0", "&run1=", "&run2=", "&run9", "A", "-"],
  )
  const law = fc.asyncProperty(fc.oneof(garbled, repacked), async (fragment) => {
    const contents = await unlessRefused(() => readLink(fragment))
    if (contents?.problem) expect(contents.problem).toMatch(/cut short or damaged|is damaged: |newer version/)
  })
  await fc.assert(law)
})

test("any recording is refused with a plain error, or can be shown, explained and sent on", async () => {
  // Two candidates a token, to keep it small.
  const shorten = (key, value) => (key === "candidates" ? value.slice(0, 2) : value)
  const examples = ["tour", "basics", "recursive-grammar"].map((name) =>
    readFileSync(`public/examples/${name}.run.json`, "utf8"),
  )
  const samples = [recording, ...examples].map((json) => JSON.stringify(JSON.parse(json, shorten)))
  const notebook = { title: "", cells: Array.from({ length: 20 }, () => createCell()) }

  const law = fc.asyncProperty(mutatedJson(samples), async (json) => {
    const outputs = await unlessRefused(() => parseRecording(json, notebook))
    if (!outputs) return
    standalonePage({ ...notebook, runs: outputs.runs, stale: {} })
    for (const { entries } of Object.values(outputs.runs).flatMap(layoutsOf)) {
      const { segment, token } = entries.find((entry) => isOverruled(entry.token)) ?? {}
      if (token) await unlessRefused(() => explain(segment, token, token.candidates[0]))
    }
    parseRecording(formatRecording(notebook.cells, outputs), notebook)
  })
  await fc.assert(law)
})
