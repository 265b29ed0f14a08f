import { readdirSync, readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { parseNotebook } from "../../../engine/notebook/format.ts"
import { parseRecording } from "../../stores/storage/recording.ts"

const read = (file) => readFileSync(`public/examples/${file}`, "utf8")
const examples = readdirSync("public/examples").filter((file) => file.endsWith(".ts"))

test.each(examples)("%s has a whole recording of itself as it stands (if not: npm run record)", (file) => {
  const notebook = parseNotebook(read(file))
  const { runs } = parseRecording(read(file.replace(".ts", ".run.json")), notebook)
  for (const { id, kind, source } of notebook.cells) {
    if (kind !== "markdown") expect(runs[id]).toMatchObject({ status: "done", source })
  }
})
