import { EXAMPLES } from "virtual:examples"
import { EspalierError } from "../../../engine/index.ts"
import { parseNotebook, type Notebook } from "../../../engine/notebook/index.ts"
import type { CellRun } from "../../../engine/run/index.ts"

/** The example that a newcomer sees. */
export const TOUR = "tour"

/** Fetches an example, with its recorded run if it has one. */
export async function loadExample(name: string): Promise<{ notebook: Notebook; runs?: Record<string, CellRun> }> {
  const example = EXAMPLES.find((candidate) => candidate.name === name)
  if (!example) throw new EspalierError("invalid-argument", `There is no example named "${name.slice(0, 80)}".`)
  const reading = fetchText(`${name}.ts`).then(parseNotebook)
  // An example is worth opening even if its recording cannot be had.
  const recording = example.recorded ? loadRecording(name, reading).catch(() => undefined) : undefined
  return { notebook: await reading, runs: await recording }
}

async function loadRecording(name: string, notebook: Promise<Notebook>): Promise<Record<string, CellRun>> {
  const [{ parseRecording }, text] = await Promise.all([
    import("../../stores/storage/recording.ts"),
    fetchText(`${name}.run.json`),
  ])
  return parseRecording(text, await notebook).runs
}

async function fetchText(file: string): Promise<string> {
  const response = await fetch(`examples/${file}`)
  if (!response.ok) throw new Error(`The example could not be fetched: the server answered ${response.status}.`)
  return response.text()
}
