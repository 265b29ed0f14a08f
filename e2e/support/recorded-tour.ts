import { readFileSync } from "node:fs"
import { writeLink } from "../../app/stores/storage/link.ts"
import { parseRecording } from "../../app/stores/storage/recording.ts"
import { parseNotebook } from "../../engine/notebook/format.ts"

/** A share link to the tour with its recorded run, relative to the app. */
export async function recordedTourLink(): Promise<string> {
  const notebook = parseNotebook(readFileSync("public/examples/tour.ts", "utf8"))
  const outputs = parseRecording(readFileSync("public/examples/tour.run.json", "utf8"), notebook)
  return `./#${await writeLink({ notebook, outputs })}`
}
