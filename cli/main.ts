import { createRequire } from "node:module"
import { EVAL_OPTIONS, evaluateNotebook } from "./eval/eval.ts"
import { describeFailure, EXIT, exitCodeOf, UsageError } from "./failure.ts"
import { MODEL_OPTIONS } from "./model.ts"
import { describeOptions } from "./options.ts"
import { run, RUN_OPTIONS } from "./run/run.ts"
import { serve, SERVE_OPTIONS } from "./serve/serve.ts"
import { painter, type Terminal } from "./terminal.ts"

const HELP = `Runs Espalier notebooks (.ts) and templates (.handlebars) outside the browser.

Usage:
  espalier run FILE [options]      Run it once, and print the transcript
  espalier eval FILE [options]     Run it on each --model, and report what its calls of evaluate found
  espalier serve FILE [options]    Answer each POST of inputs with the last cell's value
  espalier --help | --version

Options of run and eval:
${describeOptions(RUN_OPTIONS)}

Options of eval, whose --json prints the report:
${describeOptions(EVAL_OPTIONS)}

Options of serve:
${describeOptions(SERVE_OPTIONS)}

Options of all three:
${describeOptions(MODEL_OPTIONS)}

Examples:
  espalier run capital.ts --input country=Italy --json
  espalier eval reviews.ts --min 0.8 --out report.html
  espalier serve capital.ts --port 8080
  curl localhost:8080/answer -d '{"country": "Italy"}'

Environment:
  ESPALIER_API_KEY   The key for --server
  HF_ENDPOINT        A mirror of huggingface.co
  XDG_CACHE_HOME     Models, searches and answers are kept in its folder espalier (default ~/.cache)
  NO_COLOR           Plain output, as when piped

Exit codes:
  ${EXIT.ok} done, ${EXIT.cell} a cell failed, ${EXIT.usage} a bad command, file or input, ${EXIT.model} the model failed,
  ${EXIT.belowMinimum} a score is below the minimum, ${EXIT.interrupted} interrupted

A notebook run here is trusted code: it can do all that any script of yours can.
`

/** Carries out a command line, and gives its exit code. */
export async function main(args: string[], terminal: Terminal): Promise<number> {
  const [command, ...rest] = args
  const { stdout, stderr, env } = terminal
  try {
    if (command === undefined) {
      stderr.write(HELP)
      return EXIT.usage
    }
    if (command === "help" || args.includes("--help") || args.includes("-h")) stdout.write(HELP)
    else if (command === "--version" || command === "-v") stdout.write(`${version()}\n`)
    else if (command === "run") await run(rest, terminal)
    else if (command === "eval") await evaluateNotebook(rest, terminal)
    else if (command === "serve") await serve(rest, terminal)
    else
      throw new UsageError(`There is no command ${JSON.stringify(command)}. Use run, eval or serve; --help tells more.`)
    return EXIT.ok
  } catch (error) {
    const paint = painter(stderr, env)
    const { message, excerpt } = describeFailure(error)
    stderr.write(`${paint("error", "espalier:")} ${paint("plain", message)}\n`)
    if (excerpt) stderr.write(`    ${paint("faint", excerpt)}\n`)
    return exitCodeOf(error)
  }
}

function version(): string {
  return (createRequire(import.meta.url)("espalier/package.json") as { version: string }).version
}
