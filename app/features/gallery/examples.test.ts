import { readdirSync, readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { parseNotebook } from "../../../engine/notebook/format.ts"
import { parseRecording } from "../../stores/storage/recording.ts"

const read = (file) => readFileSync(`public/examples/${file}`, "utf8")
const recordings = readdirSync("public/examples").filter((file) => file.endsWith(".run.json"))

test("the tour has a recording", () => expect(recordings).toContain("tour.run.json"))

test.each(recordings)("%s is a whole run of its example as it stands (if not: npm run record)", (file) => {
  const notebook = parseNotebook(read(file.replace(".run.json", ".ts")))
  const { runs } = parseRecording(read(file), notebook)
  for (const { id, kind, source } of notebook.cells) {
    if (kind !== "markdown") expect(runs[id]).toMatchObject({ status: "done", source })
  }
})
