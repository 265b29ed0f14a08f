// Runs examples on the real test model, and writes the recordings that they open with.
// npm run record -- tour extraction    (with no names: every example that has a recording)
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { diskFiles } from "../cli/files.ts"
import { formatRecording } from "../engine/run/recording.ts"
import { loadCpuModel } from "../cli/models/cpu.ts"
import { localRunner } from "../engine/decode/local-runner.ts"
import { TEST_MODEL, testModelFolder } from "../engine/models/testing/test-model.ts"
import type { CellRun } from "../engine/run/record.ts"
import { parseNotebook } from "../engine/notebook/format.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"

const FOLDER = new URL("../public/examples/", import.meta.url)
const ENDING = ".run.json"

const recorded = readdirSync(FOLDER).flatMap((file) => (file.endsWith(ENDING) ? [file.slice(0, -ENDING.length)] : []))
const backend = await loadCpuModel(await testModelFolder())

for (const name of process.argv.length > 2 ? process.argv.slice(2) : recorded) {
  const notebook = parseNotebook(readFileSync(new URL(`${name}.ts`, FOLDER), "utf8"))
  let runs: Record<string, CellRun> = {}
  await runNotebook(notebook, {
    runner: localRunner(backend),
    openFile: diskFiles({ folder: fileURLToPath(FOLDER) }),
    seed: 1,
    modelName: TEST_MODEL,
    onRuns: (all) => (runs = all),
  })
  writeFileSync(new URL(name + ENDING, FOLDER), `${formatRecording(notebook.cells, { runs })}\n`)
  console.log(`Recorded ${name}.`)
}
await backend.dispose()
