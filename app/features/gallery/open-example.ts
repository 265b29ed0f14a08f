import { EXAMPLES } from "virtual:examples"
import { createAttachment, type Attachment } from "../../../engine/files/index.ts"
import { EspalierError } from "../../../engine/index.ts"
import { filesNamedIn, parseNotebook, type Notebook } from "../../../engine/notebook/index.ts"
import type { Outputs } from "../../../engine/run/index.ts"
import type { Contents } from "../../stores/notebook/contents.ts"

/** The example that a newcomer sees. */
export const TOUR = "tour"

/** Fetches an example, with the files that its code names, which lie beside it, and its recorded run if it has one. */
export async function loadExample(name: string): Promise<Contents> {
  const example = EXAMPLES.find((candidate) => candidate.name === name)
  if (!example) throw new EspalierError("invalid-argument", `There is no example named "${name.slice(0, 80)}".`)
  const reading = fetchText(`${name}.ts`).then(parseNotebook)
  // An example is worth opening even if its recording cannot be had.
  const recording = example.recorded ? loadRecording(name, reading).catch(() => undefined) : undefined
  const notebook = await reading
  const files = await Promise.all(filesNamedIn(notebook.cells).sort().map(loadFile))
  return { notebook, files, outputs: await recording }
}

async function loadFile(name: string): Promise<Attachment> {
  return createAttachment(name, await (await fetchFile(name)).blob())
}

async function loadRecording(name: string, notebook: Promise<Notebook>): Promise<Outputs> {
  const [{ parseRecording }, text] = await Promise.all([
    import("../../stores/storage/recording.ts"),
    fetchText(`${name}.run.json`),
  ])
  return { runs: parseRecording(text, await notebook).runs }
}

async function fetchText(file: string): Promise<string> {
  return (await fetchFile(file)).text()
}

async function fetchFile(file: string): Promise<Response> {
  const response = await fetch(`examples/${file}`)
  if (!response.ok) throw new Error(`The example could not be fetched: the server answered ${response.status}.`)
  return response
}
