import { existsSync, readdirSync, readFileSync } from "node:fs"
import { basename, join, resolve } from "node:path"
import type { Plugin } from "vite"
import { parseNotebook } from "../../engine/notebook/format.ts"

const FOLDER = resolve(import.meta.dirname, "../../public/examples")
const MODULE = "virtual:examples"

/** Lists the notebooks in public/examples for the gallery, so that adding a file adds an example. */
export function examples(): Plugin {
  return {
    name: "espalier:examples",
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : undefined),
    load: (id) => (id === `\0${MODULE}` ? `export const EXAMPLES = ${JSON.stringify(listExamples())}` : undefined),
  }
}

/** An example's summary is the first sentence of its first Markdown cell. */
function listExamples(): { name: string; title: string; summary: string; recorded: boolean }[] {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith(".ts"))
  return files.map((file) => {
    const name = basename(file, ".ts")
    const { title, cells } = parseNotebook(readFileSync(join(FOLDER, file), "utf8"))
    const prose = cells.find((cell) => cell.kind === "markdown")?.source.replace(/^#.*$/gm, "") ?? ""
    const [sentence] = prose.trim().split(/(?<=[.?!])\s/)
    const recorded = existsSync(join(FOLDER, `${name}.run.json`))
    return { name, title: title || name, summary: sentence.replace(/[*`]|\]\(.*?\)|\[/g, ""), recorded }
  })
}
