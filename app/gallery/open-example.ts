import { EspalierError } from "../../engine/errors.ts"
import type { CellRun } from "../../engine/notebook/cell-run.ts"
import { parseNotebook } from "../../engine/notebook/format.ts"
import type { Notebook } from "../../engine/notebook/notebook.ts"

/** The example that a newcomer sees. */
export const TOUR = "tour"

/** Fetches an example, with its recorded run if it has one. */
export async function loadExample(name: string): Promise<{ notebook: Notebook; runs?: Record<string, CellRun> }> {
  const text = /^[\w-]+$/.test(name) ? await fetchText(`${name}.ts`) : undefined
  if (text === undefined)
    throw new EspalierError("invalid-argument", `There is no example named "${name.slice(0, 80)}".`)
  return { notebook: parseNotebook(text) }
}

async function fetchText(file: string): Promise<string | undefined> {
  const response = await fetch(`examples/${file}`)
  // Many hosts answer an unknown path with the app's own page.
  const found = response.ok && !response.headers.get("content-type")?.includes("html")
  return found ? response.text() : undefined
}
