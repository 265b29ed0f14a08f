// GBNF and Lark files from a folder, with random sentences for each.
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { GrammarTrial } from "../../engine/decode/try-grammar.ts"
import { gbnf, lark } from "../../engine/index.ts"
import { seededRandom } from "./workloads.ts"

export interface GrammarFile {
  id: string
  task: { kind: "gbnf" | "lark"; source: string }
  /** A text from beside the file, as `NAME.lark.txt`, if there is one. Then random ones. */
  texts: string[]
}

export function grammarFiles(folder: string, { count, length }: { count: number; length: number }): GrammarFile[] {
  const names = readdirSync(folder).filter((name) => /\.(gbnf|lark)$/.test(name))
  return names.map((id) => {
    const path = join(folder, id)
    const task = { kind: id.endsWith("gbnf") ? "gbnf" : "lark", source: readFileSync(path, "utf8") } as const
    const trial = new GrammarTrial({ gbnf, lark }[task.kind](task.source).node)
    const random = seededRandom(1)
    const samples = new Set(Array.from({ length: count }, () => trial.sample(random, length) ?? []).flat())
    const written = existsSync(`${path}.txt`) ? [readFileSync(`${path}.txt`, "utf8")] : []
    return { id, task, texts: [...written, ...samples] }
  })
}
