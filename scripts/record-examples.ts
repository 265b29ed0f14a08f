// Runs examples on a real model, and writes the recordings that they open with.
// npm run record -- tour extraction    (with no names: every example)
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { basename } from "node:path"
import { fileURLToPath } from "node:url"
import { diskFiles } from "../cli/files.ts"
import { terminalIndexer } from "../cli/indexer.ts"
import { DEFAULT_CPU_MODEL, loadCpuModel, type CpuBackend } from "../cli/models/cpu.ts"
import { loadGguf, type GgufBackend } from "../cli/models/gguf/index.ts"
import { enterProjectWithPeer } from "../cli/models/gguf/testing/peer.ts"
import { startMediaWiki, type MediaWiki } from "../e2e/support/mediawiki.ts"
import { directSearch } from "../edge/direct.ts"
import { localRunner } from "../engine/decode/local-runner.ts"
import { TEST_MODEL, testModelFolder } from "../engine/models/testing/test-model.ts"
import { parseNotebook } from "../engine/notebook/format.ts"
import type { CellRun } from "../engine/run/record.ts"
import { formatRecording } from "../engine/run/recording.ts"
import type { SearchClient, SearchRecord } from "../engine/search/index.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"

const FOLDER = new URL("../public/examples/", import.meta.url)

/** These are beyond the test model, and are recorded on the page's default for the CPU. */
const DEMANDING = ["tour", "classification", "evaluation", "ask-your-documents"]
/** Agents need more still. `AGENT_GGUF` names a file of this model that is on the disk already. */
const AGENTS = ["search-chatbot", "react-agent", "handlebars-search"]
const AGENT_MODEL = { name: "SmolLM2-1.7B-Instruct", source: "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF:Q4_K_M" }

let wiki: Promise<MediaWiki> | undefined

/** Searches the test wiki, so that a recording holds only our own text. Its pages are nowhere to be linked to. */
const search: SearchClient = async (query, options, hooks) => {
  const { apiUrl } = await (wiki ??= startMediaWiki())
  let record!: SearchRecord
  const found = await directSearch({ WIKIPEDIA_API_URL: apiUrl })(query, options, {
    onRecord: (made) => (record = made),
  })
  const results = found.map((result) => ({ ...result, url: "" }))
  hooks?.onRecord?.({ ...record, provider: "Our test wiki" as SearchRecord["provider"], results })
  return results
}

async function loadModelFor(example: string): Promise<[name: string, backend: CpuBackend | GgufBackend]> {
  if (DEMANDING.includes(example)) return [DEFAULT_CPU_MODEL, await loadCpuModel(DEFAULT_CPU_MODEL)]
  if (!AGENTS.includes(example)) return [TEST_MODEL, await loadCpuModel(await testModelFolder())]
  enterProjectWithPeer()
  return [AGENT_MODEL.name, await loadGguf(process.env.AGENT_GGUF ?? AGENT_MODEL.source, { contextLength: 4096 })]
}

async function recordExample(name: string): Promise<void> {
  const notebook = parseNotebook(readFileSync(new URL(`${name}.ts`, FOLDER), "utf8"))
  const [modelName, backend] = await loadModelFor(name)
  let runs: Record<string, CellRun> = {}
  await runNotebook(notebook, {
    runner: localRunner(backend),
    loadIndexer: terminalIndexer(process),
    openFile: diskFiles({ folder: fileURLToPath(FOLDER) }),
    search,
    seed: 1,
    modelName,
    onRuns: (all) => (runs = all),
  })
  await backend.dispose()
  writeFileSync(new URL(`${name}.run.json`, FOLDER), `${formatRecording(notebook.cells, { runs })}\n`)
  console.log(`Recorded ${name}.`)
}

const all = readdirSync(FOLDER).flatMap((file) => (file.endsWith(".ts") ? basename(file, ".ts") : []))
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) await recordExample(name)
} finally {
  await (await wiki)?.close()
}
