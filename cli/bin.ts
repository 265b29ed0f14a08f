#!/usr/bin/env node
import { setMaxListeners } from "node:events"
import { Console } from "node:console"
import { EXIT } from "./failure.ts"
import { main } from "./main.ts"
import { inert } from "./terminal.ts"
import { catchUncaught } from "./uncaught.ts"

const { stdin, stdout, stderr, env } = process
const args = process.argv.slice(2)
// Standard output is the command's alone, whatever a library or a cell has to say.
globalThis.console = new Console(stderr)

// Each row that runs at once listens for the one Stop, which Node would take for a leak.
setMaxListeners(0)
// The reader of a pipe may leave early, as `head` does. An evaluation still owes its reports and its exit code.
stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exit(EXIT.cell)
  else if (args[0] !== "eval") process.exit()
})
stderr.on("error", () => {})
catchUncaught((message) => {
  stderr.write(`${inert(message)}\n`)
  process.exitCode = EXIT.cell
})
process.once("beforeExit", () => {
  stderr.write("espalier: a cell waits for a promise that nothing can settle.\n")
  process.exit(EXIT.cell)
})

process.exitCode = (await main(args, { stdin, stdout, stderr, env })) || process.exitCode
// A cell may have left timers or sockets open, so the process is ended, once its output has drained.
await Promise.all([stdout, stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))))
process.exit()
