import type { OutputBody } from "../../engine/notebook/cell-run.ts"
import { runNotebook, toJson } from "../../engine/notebook/run-notebook.ts"
import { State } from "../../engine/program/index.ts"
import { UsageError } from "../failure.ts"
import { chooseModel, MODEL_OPTIONS } from "../model.ts"
import { openNotebook } from "../notebook-file.ts"
import { Arguments, type Options } from "../options.ts"
import { diskSearch } from "../search.ts"
import { inert, painter, type Terminal } from "../terminal.ts"
import { Transcript } from "../transcript.ts"
import { lineAsker } from "./ask.ts"
import { Printer } from "./printer.ts"

export const RUN_OPTIONS = {
  input: { value: "NAME=VALUE", help: "A value for input(NAME) or for a template's {{NAME}}; may be repeated" },
  json: { help: "Print only the last cell's value, as JSON; a state is { text, variables }" },
} satisfies Options

export async function run(commandLine: string[], terminal: Terminal): Promise<void> {
  const { stdout, stderr, env } = terminal
  const args = new Arguments(commandLine, { ...RUN_OPTIONS, ...MODEL_OPTIONS })
  const inputs = Object.fromEntries(args.all("input").map(parseInput))
  const notebook = await openNotebook(args.positionals)
  const model = chooseModel(args, notebook, terminal)

  const remarks = new Printer(stderr, painter(stderr, env))
  const printer = args.has("json") ? undefined : new Printer(stdout, painter(stdout, env))
  const transcript = printer && new Transcript((piece) => printer.piece(piece))
  /** The two streams usually share a screen. */
  const remark = (text: string): void => {
    if (stdout.isTTY) printer?.breakLines(1)
    remarks.line("faint", text)
  }
  const unread = new Set(Object.keys(inputs))
  const ask = lineAsker(terminal)
  const search = diskSearch(env)

  function onOutput(output: OutputBody): void {
    if (output.type === "input") unread.delete(output.name)
    else if (output.type === "value") printer?.line("plain", output.text)
    else if (output.type === "log" && output.level === "log" && printer) printer.line("plain", output.text)
    else if (output.type === "log") remark(output.text)
  }

  try {
    const value = await runNotebook(notebook, {
      runner: model.runner(),
      seed: model.seed,
      inputs,
      onOutput,
      onEvent: (event) => transcript?.hear(event),
      ask(label) {
        printer?.breakLines(2)
        return ask(label)
      },
      search: (query, options) =>
        search(query, options, {
          onRecord: ({ provider, results, cached, error }) => {
            if (!printer || error) return
            const found = `${results.length} ${results.length === 1 ? "result" : "results"}`
            remark(`(${provider}: ${found} for ${JSON.stringify(query)}${cached ? ", cached" : ""})`)
          },
        }),
    })
    if (!printer) stdout.write(`${inert(JSON.stringify(toJson(value)))}\n`)
    else if (value instanceof State) printVariables(printer, value)
    for (const name of unread) remark(`The notebook never read the input ${JSON.stringify(name)}.`)
  } finally {
    printer?.breakLines(1)
  }
}

function parseInput(assignment: string): [name: string, value: string] {
  const equals = assignment.indexOf("=")
  if (equals < 1) throw new UsageError(`--input takes NAME=VALUE, not ${JSON.stringify(assignment)}.`)
  return [assignment.slice(0, equals), assignment.slice(equals + 1)]
}

function printVariables(printer: Printer, state: State): void {
  const lines = Object.entries(state.variables).map(([name, value]) => `${name} = ${JSON.stringify(toJson(value))}`)
  if (lines.length === 0) return
  printer.breakLines(2)
  printer.line("faint", lines.join("\n"))
}
