// The part of a notebook's module that stands in for the page: the model, and the names that depend on where it runs.
import { DEFAULT_CPU_MODEL } from "../models/cpu/catalog.ts"
import { isHubName, isWebAddress } from "../models/hub/address.ts"
import { findGpuModel } from "../models/webllm/catalog.ts"

export type Target = "node" | "worker"

/** Lines of code, by where they go. */
export interface HostCode {
  instructions: string[]
  imports: string[]
  setUp: string[]
  /** Of the function, after its inputs. */
  parameters: string[]
  opening: string[]
  closing: string[]
  /** The names that the opening uses or declares. */
  names: string[]
}

interface Needs {
  model?: string
  fileName: string
  /** The names that the cells take from their scope. */
  needed: ReadonlySet<string>
}

const NAMES = ["inputs", "model", "input", "ask", "search", "start", "backend", "inputFrom"]

export function hostFor(target: Target, needs: Needs): HostCode {
  const { needed } = needs
  const when = (name: string, ...lines: string[]): string[] => (needed.has(name) ? lines : [])
  const own = (target === "node" ? nodeHost : workerHost)(needs, when)
  const fromHost = [...when("file", "fileFrom"), ...when("input", "inputFrom")]
  return {
    ...own,
    imports: [
      ...own.imports,
      ...when("index", 'import { index } from "espalier/documents"'),
      ...(fromHost.length > 0 ? [`import { ${fromHost.join(", ")} } from "espalier/host"`] : []),
    ].sort((a, b) => specifierOf(a).localeCompare(specifierOf(b))),
    parameters: when("ask", "ask: (label?: string) => Promise<string>"),
    opening: [
      `const model = start(${target === "node" ? "backend" : "await backend"})`,
      ...when("input", "const input = inputFrom(inputs)"),
    ],
    names: NAMES,
  }
}

type When = (name: string, ...lines: string[]) => string[]
type OwnLines = Pick<HostCode, "instructions" | "imports" | "setUp" | "closing">

function nodeHost({ model, fileName, needed }: Needs, when: When): OwnLines {
  return {
    instructions: [
      `import { run } from ${JSON.stringify(`./${fileName}`)}`,
      `const result = await run(inputs${needed.has("ask") ? ", ask" : ""})`,
    ].map((line) => `  ${line}`),
    imports: [
      'import { loadCpuModel } from "espalier/cpu"',
      ...when("search", 'import { directSearch } from "espalier/search"'),
      ...when("file", 'import { readFile } from "node:fs/promises"'),
    ],
    setUp: [
      ...(model && !runsOnCpu(model)
        ? [
            `// The notebook's ${JSON.stringify(model)} is not a model for the CPU, so another stands in.`,
            '// loadGguf from "espalier/gguf" runs it from a GGUF file.',
          ]
        : []),
      `const backend = await loadCpuModel(${cpuModel(model)})`,
      ...when("loadModel", "const loadModel = async (name: string) => start(await loadCpuModel(name))"),
      ...when("search", "const search = directSearch(process.env)"),
      ...when("file", "const file = fileFrom((name) => readFile(new URL(encodeURIComponent(name), import.meta.url)))"),
    ],
    closing: [],
  }
}

function workerHost({ model, fileName, needed }: Needs, when: When): OwnLines {
  const gpuModel = model === undefined ? undefined : findGpuModel(model)
  // The 32-bit build runs on every GPU.
  const build = gpuModel?.f32 ?? gpuModel?.f16
  const fromCpu = ["browserCache", ...(!build || needed.has("loadModel") ? ["loadCpuModel"] : [])]
  const asks = needed.has("ask")
  return {
    instructions: [
      `const worker = new Worker(new URL(${JSON.stringify(`./${fileName}`)}, import.meta.url), { type: "module" })`,
      "const { port1, port2 } = new MessageChannel()",
      `port1.onmessage = ({ data }) => ${asks ? '("ask" in data ? port1.postMessage(prompt(data.ask)) : console.log(data))' : "console.log(data.error ?? data.result)"}`,
      "worker.postMessage(inputs, [port2])",
    ].map((line) => `  ${line}`),
    imports: [
      `import { ${fromCpu.join(", ")} } from "espalier/cpu"`,
      ...when("search", 'import { directSearch } from "espalier/search"'),
      ...(build ? ['import { loadWebLlm } from "espalier/webllm"'] : []),
    ],
    setUp: [
      ...(model && !build && !runsOnCpu(model)
        ? [`// The notebook's ${JSON.stringify(model)} cannot run in a worker, so another stands in.`]
        : []),
      `const backend = ${build ? `loadWebLlm("${build.id}"` : `loadCpuModel(${cpuModel(model)}`}, { cache: browserCache() })`,
      ...when(
        "loadModel",
        "const loadModel = async (name: string) => start(await loadCpuModel(name, { cache: browserCache() }))",
      ),
      ...when(
        "search",
        "// Wikipedia needs no key. Keep other providers' keys on a server.",
        "const search = directSearch()",
      ),
      ...when(
        "file",
        "// Serve the notebook's files from the root of the site: in Vite, from public/.",
        "const file = fileFrom(async (name) => {",
        '  const reply = await fetch(`/${encodeURIComponent(name)}`, { headers: { accept: "application/octet-stream" } })',
        "  if (!reply.ok) throw new Error(`${name} could not be fetched.`)",
        "  return new Uint8Array(await reply.arrayBuffer())",
        "})",
      ),
    ],
    closing: [
      'addEventListener("message", async ({ data, ports: [port] }: MessageEvent<Inputs>) => {',
      ...when(
        "ask",
        '  const ask = (label = "") =>',
        "    new Promise<string>((resolve) => {",
        "      port.onmessage = (answer) => resolve(answer.data)",
        "      port.postMessage({ ask: label })",
        "    })",
      ),
      "  try {",
      "    // As JSON, a state is its text and its variables.",
      `    port.postMessage(JSON.parse(JSON.stringify({ result: await run(data${asks ? ", ask" : ""}) })))`,
      "  } catch (error) {",
      "    port.postMessage({ error: String(error) })",
      "  }",
      "})",
    ],
  }
}

function runsOnCpu(model: string): boolean {
  return isHubName(model) || isWebAddress(model)
}

function cpuModel(model: string | undefined): string {
  return JSON.stringify(model && runsOnCpu(model) ? model : DEFAULT_CPU_MODEL)
}

function specifierOf(statement: string): string {
  return statement.slice(statement.indexOf('"'))
}
