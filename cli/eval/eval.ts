// `espalier eval`: runs a notebook on each model, and reports its evaluations side by side.
import { existsSync, realpathSync } from "node:fs"
import { extname } from "node:path"
import { formatCsv, formatJson, formatJunit } from "../../engine/evaluation/formats/index.ts"
import { reaches, summaryOf, titlesOf, type Grid } from "../../engine/evaluation/index.ts"
import { BelowMinimum, UsageError } from "../failure.ts"
import { chooseModels, MODEL_OPTIONS } from "../model.ts"
import { openNotebook } from "../notebook-file.ts"
import { Arguments, type Options } from "../options.ts"
import { openOutput } from "../run/exports.ts"
import { Printer } from "../run/printer.ts"
import { RUN_OPTIONS, runOnce } from "../run/run.ts"
import { inert, painter, type Terminal } from "../terminal.ts"
import { printSummary } from "./summary.ts"

export const EVAL_OPTIONS = {
  min: { value: "X", help: "The mean score that every model and variant must reach, in place of the notebook's" },
  out: { value: "FILE", help: "Write the report as .json, .csv, .html or JUnit .xml; may be repeated" },
} satisfies Options

type ReportWriter = (grids: Grid[], title: string) => string | Promise<string>

const FORMATS: Record<string, ReportWriter | undefined> = {
  ".json": formatJson,
  ".csv": formatCsv,
  ".xml": formatJunit,
  ".html": async (grids, title) => (await import("#standalone")).reportPage(title, grids),
}

/** The grids that the notebook made on one model, in order. */
interface ModelGrids {
  model: string
  grids: Grid[]
}

export async function evaluateNotebook(commandLine: string[], terminal: Terminal): Promise<void> {
  const { stdout, env } = terminal
  const args = new Arguments(commandLine, { ...RUN_OPTIONS, ...EVAL_OPTIONS, ...MODEL_OPTIONS })
  const min = minimumOf(args.text("min"))
  const notebook = await openNotebook(args.positionals)
  const models = chooseModels(args, notebook, terminal)
  const formats = args.all("out").map(formatOf)
  // One at a time, so that a refusal cannot end the process while another's trial file is still there.
  let reports: { path: string; format: (typeof formats)[number]; write: (text: string) => Promise<void> }[] = []
  for (const [index, path] of args.all("out").entries()) {
    reports.push({ path, format: formats[index], write: await openOutput("out", path) })
  }

  /** A report that is named after its notebook may well have the name of its rows. */
  function onRead(read: string): void {
    const others = reports.filter(
      ({ path }) => !existsSync(path) || realpathSync.native(path) !== realpathSync.native(read),
    )
    if (others.length === reports.length) return
    reports = others
    throw new UsageError(`--out would replace ${read}, which the notebook reads. Give the report another name.`)
  }

  const made: ModelGrids[] = []
  let grids: Grid[]
  try {
    for (const model of models) {
      const own: Grid[] = []
      made.push({ model: model.name, grids: own })
      const onGrid = (grid: Grid): void => void own.push({ ...grid, min: min ?? grid.min })
      await runOnce({ args, notebook, model, terminal, onGrid, onRead })
    }
  } finally {
    // What was evaluated before a cell or a model failed is reported all the same.
    grids = sideBySide(made)
    for (const { format, write } of grids.length > 0 ? reports : []) {
      await write(await format(grids, notebook.title || "Evaluation"))
    }
    const printer = new Printer(stdout, painter(stdout, env))
    if (!args.has("json")) for (const grid of grids) printSummary(grid, printer, stdout)
    else if (grids.length > 0) stdout.write(inert(formatJson(grids)))
  }
  if (grids.length === 0) throw new UsageError(`${args.positionals[0]} never calls evaluate, so there is no report.`)
  const shortfalls = grids.flatMap(shortfallsOf)
  if (shortfalls.length > 0) throw new BelowMinimum(shortfalls.join(" "))
}

function minimumOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  if (/^-?(\d+\.?\d*|\.\d+)%?$/.test(text)) return parseFloat(text) / (text.endsWith("%") ? 100 : 1)
  throw new UsageError(`--min must be a number, such as 0.8, not ${JSON.stringify(text)}.`)
}

function formatOf(path: string): ReportWriter {
  const format = FORMATS[extname(path).toLowerCase()]
  if (format) return format
  throw new UsageError(`--out takes a file that ends in one of ${Object.keys(FORMATS).join(", ")}, not ${path}.`)
}

/** Joins the grids that one call of `evaluate` made on each model, if they have the same rows. */
function sideBySide(made: ModelGrids[]): Grid[] {
  const joined = new Map<string, Grid>()
  for (const { model, grids } of made) {
    for (const [index, grid] of grids.entries()) {
      const key = `${index} ${grid.rows.map((row) => row.key).join()}`
      const earlier = joined.get(key)
      // A model from `loadModel` is the same in each run. The notebook's own may stand under a label.
      const columns = grid.columns.flatMap((column) => {
        if (!column.ownModel) return earlier ? [] : column
        return made.length > 1 && column.model !== model ? { ...column, model: `${column.model}: ${model}` } : column
      })
      const reused = (earlier?.reused ?? 0) + (grid.reused ?? 0)
      joined.set(key, { ...grid, columns: [...(earlier?.columns ?? []), ...columns], reused })
    }
  }
  return [...joined.values()]
}

function shortfallsOf(grid: Grid): string[] {
  const [titles, { min }] = [titlesOf(grid), grid]
  return grid.columns.flatMap((column, index) => {
    const { mean } = summaryOf(grid, column)
    return reaches(mean, min)
      ? []
      : `${titles[index]} scores ${Number(mean.toPrecision(4))}, below the minimum of ${min}.`
  })
}
