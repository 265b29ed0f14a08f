// How processor time and memory grow from a usual size to ten times that. The model's own work is left out.
import { Printer } from "../cli/run/printer.ts"
import { TextStream } from "../engine/program/text-stream.ts"
import { formatRecording, fromRecording } from "../engine/run/recording.ts"
import { localRunner } from "../engine/decode/local-runner.ts"
import type { Backend } from "../engine/models/backend.ts"
import { realTokenizer } from "../engine/models/testing/real-tokenizers.ts"
import type { CellRun } from "../engine/run/record.ts"
import { formatNotebook, parseNotebook } from "../engine/notebook/format.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"

interface ScaleWorkload {
  usual: number
  /** Runs as `espalier run` does: it prints the transcript, and keeps no record. */
  inTerminal?: true
  /** A notebook's text. `salt` differs from run to run, so that no cache has seen it. */
  write(size: number, salt: number): string
}

interface Cost {
  ms: string
  mb: string
}

const times = (count: number, write: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => write(index)).join("")

const WORKLOADS: Record<string, ScaleWorkload> = {
  "Cells that each use the one above": {
    usual: 50,
    write: (size) => `const v0 = 0\n${times(size - 1, (at) => `// %%\nconst v${at + 1} = v${at} + 1\n`)}`,
  },
  "Words in a prompt": {
    usual: 5000,
    write: (size, salt) =>
      `await model.user("${times(size, (at) => ` pear${(at * salt) % 997}`)}").assistant(gen({ maxTokens: 5 }))`,
  },
  "Words to quote from with substring": {
    usual: 5000,
    write: (size, salt) =>
      `await model.add("Quote: ", substring("${times(size, (at) => ` pear${(at * salt) % 997}`)}"), ".")`,
  },
  "Options of a select": {
    usual: 1000,
    write: (size, salt) => `await model.add("Pick: ", select([${times(size, (at) => `"tree ${at * salt}",`)}]))`,
  },
  "Keys of a schema, all generated": {
    usual: 20,
    write: (size, salt) =>
      `await model.add("JSON: ", json(z.object({ ${times(size, (at) => `k${salt}_${at}: z.enum(["a", "b"]),`)} })))`,
  },
  "Optional keys of a schema": {
    usual: 20,
    write: (size, salt) =>
      `await model.add("JSON: ", json(z.object({ ${times(size, (at) => `k${salt}_${at}: z.boolean().optional(),`)} })))`,
  },
  "Tokens of one gen": {
    usual: 500,
    write: (size) => `await model.add("Go", gen({ maxTokens: ${size}, stop: "Never" }))`,
  },
  "Lines added one at a time": {
    usual: 500,
    write: (size, salt) =>
      `let lm = model\nfor (let at = 0; at < ${size}; at++) lm = await lm.add(\`Line \${at * ${salt}} of the log.\\n\`)\nlm`,
  },
  "Turns of given text": {
    usual: 200,
    write: (size, salt) =>
      `let lm = model\nfor (let at = 0; at < ${size}; at++) lm = await lm.user(\`Is \${at * ${salt}} odd?\`).assistant("No.")\nlm`,
  },
  "Rows of three steps, all at once": {
    usual: 20,
    write: (size, salt) =>
      `const step = (lm, text) => lm.user(text).assistant(gen({ maxTokens: 2 }))
      const row = (at) => model.pipe(step, "Row " + at * ${salt}).pipe(step, "Why?").pipe(step, "Sure?")
      void (await Promise.all(Array.from({ length: ${size} }, (_, at) => row(at))))`,
  },
  "Tokens of one gen, in the terminal": {
    usual: 1000,
    inTerminal: true,
    write: (size) => `await model.add("Go", gen({ maxTokens: ${size}, stop: "Never" }))`,
  },
  "Rows of a batch, in the terminal": {
    usual: 5000,
    inTerminal: true,
    write: (size, salt) =>
      `for (let at = 0; at < ${size}; at++) {
        const lm = await model.add("Is " + at * ${salt} + " odd? ", select(["yes", "no"], { name: "odd" }))
        console.log(lm.get("odd"))
      }
      console.warn("last row")`,
  },
  "Turns of a conversation": {
    usual: 50,
    write: (size) =>
      `let lm = model\nfor (let turn = 0; turn < ${size}; turn++) lm = await lm.user("Go on.").assistant(gen({ maxTokens: 5 }))\nlm`,
  },
}

const tokenizer = realTokenizer("qwen3")
const scores = Float32Array.from({ length: tokenizer.size }, (_, id) => -(id % 1009) / 100)
scores[tokenizer.encode(".")[0]] = 10
const backend: Backend = { tokenizer, contextLength: 1e6, logits: () => Promise.resolve(scores) }
const runner = localRunner(backend)

console.log("| What | Sizes | Time | Memory |\n| --- | --- | --- | --- |")
for (const [name, workload] of Object.entries(WORKLOADS)) {
  if (process.argv[2] && !name.includes(process.argv[2])) continue
  const measure = workload.inTerminal ? measureInTerminal : measureInPage
  await measure(workload.write(workload.usual, 3))
  const usual = await measure(workload.write(workload.usual, 5))
  const large = await measure(workload.write(10 * workload.usual, 7))
  const sizes = [workload.usual, 10 * workload.usual].map((size) => size.toLocaleString("en"))
  console.log(`| ${name} | ${sizes.join("; ")} | ${usual.ms}; ${large.ms} ms | ${usual.mb}; ${large.mb} MB |`)
}

/** Opens, runs, saves and reopens a notebook. The memory is what its runs, and the caches, hold afterwards. */
async function measureInPage(text: string): Promise<Cost> {
  const before = await memoryInUse()
  const started = process.cpuUsage()
  const notebook = parseNotebook(text)
  const runs: Record<string, CellRun> = {}
  await runNotebook(notebook, { runner, onRuns: (all) => Object.assign(runs, all) })
  fromRecording(JSON.parse(formatRecording(notebook.cells, { runs })), parseNotebook(formatNotebook(notebook)).cells)
  const time = process.cpuUsage(started)
  const held = (await memoryInUse()) - before
  for (const id in runs) delete runs[id]
  return costOf(time, held)
}

/** The memory is what is held when the notebook warns, as it does at its last row, or else afterwards. */
async function measureInTerminal(text: string): Promise<Cost> {
  const printer = new Printer({ write: () => true }, (_, printed) => printed)
  const before = await memoryInUse()
  const started = process.cpuUsage()
  let during: number | undefined
  await runNotebook(parseNotebook(text), {
    runner,
    onTrace: new TextStream((event) => printer.print(event)).hear,
    onOutput: (output) => output.type === "log" && output.level === "warn" && (during = collected()),
  })
  return costOf(process.cpuUsage(started), (during ?? (await memoryInUse())) - before)
}

function costOf({ user, system }: NodeJS.CpuUsage, bytes: number): Cost {
  return { ms: ((user + system) / 1000).toFixed(0), mb: (bytes / 1e6).toFixed(1) }
}

async function memoryInUse(): Promise<number> {
  await new Promise((resolve) => setTimeout(resolve))
  return collected()
}

function collected(): number {
  gc!()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}
