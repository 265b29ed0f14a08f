import { isComplete, type Grid } from "../../engine/evaluation/index.ts"
import type { Notebook } from "../../engine/notebook/notebook.ts"
import { State } from "../../engine/program/index.ts"
import { toJsonText } from "../../engine/program/json-text.ts"
import { TextStream } from "../../engine/program/text-stream.ts"
import type { CellRun, OutputBody, OutputOf } from "../../engine/run/record.ts"
import type { SearchRecord } from "../../engine/search/index.ts"
import { formatCount } from "../../engine/text.ts"
import { runNotebook } from "../../engine/workspace/run-notebook.ts"
import { GridProgress } from "../eval/progress.ts"
import { diskEvaluations } from "../eval/store.ts"
import { printSummary } from "../eval/summary.ts"
import { UsageError } from "../failure.ts"
import { diskFiles, FILE_OPTIONS, filePlaces } from "../files.ts"
import { terminalIndexer } from "../indexer.ts"
import { chooseModel, MODEL_OPTIONS, type Model } from "../model.ts"
import { diskModules } from "../modules.ts"
import { openNotebook } from "../notebook-file.ts"
import { Arguments, type Options } from "../options.ts"
import { WorkProgress } from "../progress.ts"
import { diskSearch } from "../search.ts"
import { inert, painter, type Screen, type Terminal } from "../terminal.ts"
import { blamingCells } from "../uncaught.ts"
import { lineAsker } from "./ask.ts"
import { EXPORT_OPTIONS, openExports } from "./exports.ts"
import { Printer } from "./printer.ts"
import { tableText } from "./table.ts"

export const RUN_OPTIONS = {
  input: { value: "NAME=VALUE", help: "A value for input(NAME) or for a template's {{NAME}}; may be repeated" },
  ...FILE_OPTIONS,
  json: { help: "Print only the last cell's value, as JSON; a state is { text, variables }" },
  strict: { help: "Fail if an input is never read, or a console.assert does not hold" },
  fresh: { help: "Have evaluate ask the model again for the answers that earlier runs have" },
  ...EXPORT_OPTIONS,
} satisfies Options

/** One run of a notebook on one model. */
interface NotebookJob {
  args: Arguments<keyof typeof RUN_OPTIONS | keyof typeof MODEL_OPTIONS>
  notebook: Notebook
  model: Model
  terminal: Terminal
  /** Takes the transcript. Without it, only logs and remarks are written, to stderr. */
  printer?: Printer
  /** Hears of each evaluation that comes to an end. */
  onGrid?: (grid: Grid) => void
  /** Hears the path of each file that a cell reads, and may throw. */
  onRead?: (path: string) => void
  /** Gets the last cell's value. */
  onValue?: (value: unknown) => void
}

export async function run(commandLine: string[], terminal: Terminal): Promise<void> {
  const { stdout, env } = terminal
  const args = new Arguments(commandLine, { ...RUN_OPTIONS, ...MODEL_OPTIONS })
  const notebook = await openNotebook(args.positionals)
  const printer = args.has("json") ? undefined : new Printer(stdout, painter(stdout, env))
  await runOnce({
    args,
    notebook,
    model: chooseModel(args, notebook, terminal),
    terminal,
    printer,
    onGrid: printer && ((grid) => printSummary(grid, printer, stdout)),
    onValue(value) {
      if (!printer) stdout.write(`${inert(toJsonText(value) ?? "null")}\n`)
      else if (value instanceof State) printVariables(printer, value)
    },
  })
}

export async function runOnce({
  args,
  notebook,
  model,
  terminal,
  printer,
  onGrid,
  onRead,
  onValue,
}: NotebookJob): Promise<void> {
  const { stdout, stderr, env } = terminal
  const inputs = args.assignments("input")
  const places = await filePlaces(args)
  const writeExports = await openExports(args, notebook)

  const remarks = new Printer(stderr, painter(stderr, env))
  const progress = new GridProgress(stderr)
  const work = new WorkProgress(stderr)
  /** The two streams usually share a screen. */
  const remark = (text: string): void => {
    if (stdout.isTTY) printer?.breakLines(1)
    remarks.line("faint", text)
  }
  const unread = new Set(Object.keys(inputs))
  const ask = lineAsker(terminal)
  let failedAssertions = 0
  let runs: Record<string, CellRun> = {}

  function showGrid(grid: Grid): void {
    if (stdout.isTTY) printer?.breakLines(1)
    progress.show(grid)
    if (isComplete(grid)) onGrid?.(grid)
  }

  function onOutput(output: OutputBody): void {
    if (output.type === "evaluation") return showGrid(output.grid)
    progress.clear()
    if (output.type === "input") unread.delete(output.name)
    else if (output.type === "value") printer?.line("plain", textOf(output, stdout))
    else if (output.type === "log" && output.level === "log" && printer) printer.line("plain", textOf(output, stdout))
    else if (output.type === "log") remark(textOf(output, stderr))
    else if (output.type === "search" && output.record && !output.record.error && printer)
      remark(summarize(output.record))
    else if (output.type === "retrieval" && printer) remark(listPassages(output))
    if (output.type === "log" && output.assertion) failedAssertions++
  }

  try {
    const value = await blamingCells((onKernel) =>
      runNotebook(notebook, {
        loadModel: model.loadModel,
        modelName: model.name,
        seed: model.seed,
        inputs,
        openFile: diskFiles(places, onRead),
        importModule: diskModules(places),
        loadIndexer: terminalIndexer(terminal, { ask, threads: args.integer("threads", 1, 64) }),
        search: diskSearch(env, remark),
        evaluations: {
          ...diskEvaluations({ path: args.positionals[0], notebook, model: model.name }, remark),
          fresh: args.has("fresh"),
        },
        ask(label) {
          printer?.breakLines(2)
          return ask(label)
        },
        onOutput,
        onProgress(update) {
          if (stdout.isTTY) printer?.breakLines(1)
          work.show(update)
        },
        onKernel,
        onTrace: printer && new TextStream((event) => printer.print(event)).hear,
        onRuns: writeExports && ((all) => (runs = all)),
      }),
    )
    onValue?.(value)
  } finally {
    progress.clear()
    printer?.breakLines(1)
    await writeExports?.(runs)
  }

  const strays = [...unread].map((name) => `The notebook never read the input ${JSON.stringify(name)}.`)
  if (!args.has("strict")) return strays.forEach(remark)
  if (strays.length > 0) throw new UsageError(strays.join(" "))
  if (failedAssertions > 0) throw new Error(`${failedAssertions} of the notebook's assertions failed.`)
}

function textOf({ text, table }: OutputOf<"value" | "log">, screen: Screen): string {
  return table ? tableText(table, screen) : text
}

function summarize({ provider, query, results, cached }: SearchRecord): string {
  const found = formatCount(results.length, "result")
  return `(${provider}: ${found} for ${JSON.stringify(query)}${cached ? ", cached" : ""})`
}

function listPassages({ query, passages }: OutputOf<"retrieval">): string {
  const places = passages.map(({ source, page, score }) => `${source}${page ? ` p. ${page}` : ""} ${score.toFixed(2)}`)
  return `(documents: ${places.join(", ") || "nothing"} for ${JSON.stringify(query)})`
}

function printVariables(printer: Printer, state: State): void {
  const lines = Object.entries(state.variables).map(([name, value]) => `${name} = ${toJsonText(value) ?? "null"}`)
  if (lines.length === 0) return
  printer.breakLines(2)
  printer.line("faint", lines.join("\n"))
}
