import { once } from "node:events"
import { createServer, type Server } from "node:http"
import type { AddressInfo } from "node:net"
import { messageOf } from "../../engine/errors.ts"
import { CellSyntaxError, compileCell } from "../../engine/notebook/compile.ts"
import type { Notebook } from "../../engine/notebook/notebook.ts"
import { CellError } from "../../engine/workspace/run-notebook.ts"
import { UsageError } from "../failure.ts"
import { FILE_OPTIONS, filePlaces } from "../files.ts"
import { chooseModel, MODEL_OPTIONS } from "../model.ts"
import { openNotebook } from "../notebook-file.ts"
import { Arguments, type Options } from "../options.ts"
import { diskSearch } from "../search.ts"
import { inert, type Terminal } from "../terminal.ts"
import type { ServedRun } from "./answer.ts"
import { Queue } from "./queue.ts"
import { HEALTH_PATH, routeListener } from "./route.ts"
import { CellThreads } from "./threads.ts"

const DEFAULTS = { port: 8080, host: "127.0.0.1", route: "/answer", queue: 64, concurrency: 1, timeout: 600 }

export const SERVE_OPTIONS = {
  port: { value: "N", help: `0 takes any free one (default ${DEFAULTS.port})` },
  host: { value: "ADDRESS", help: `Where to listen (default ${DEFAULTS.host}: this machine only)` },
  route: { value: "PATH", help: `Where to POST (default ${DEFAULTS.route}); add ?stream for server-sent events` },
  queue: { value: "N", help: `Requests that may wait; more get 503 (default ${DEFAULTS.queue})` },
  concurrency: { value: "N", help: `Requests that run at once (default ${DEFAULTS.concurrency})` },
  timeout: { value: "SECONDS", help: `For one run, not counting its wait (default ${DEFAULTS.timeout})` },
  "allow-origin": { value: "URL", help: "A web page's origin that may call the route; may be repeated" },
  ...FILE_OPTIONS,
} satisfies Options

/** Serves until SIGTERM, and then until every request that it has taken is answered. */
export async function serve(commandLine: string[], terminal: Terminal): Promise<void> {
  const args = new Arguments(commandLine, { ...SERVE_OPTIONS, ...MODEL_OPTIONS })
  const port = args.integer("port", 0, 65_535) ?? DEFAULTS.port
  const host = args.text("host") ?? DEFAULTS.host
  const path = checkPath(args.text("route") ?? DEFAULTS.route)
  const origins = args.all("allow-origin").map(checkOrigin)
  const timeoutSeconds = args.integer("timeout", 1, 86_400) ?? DEFAULTS.timeout
  const concurrency = args.integer("concurrency", 1, 1000) ?? DEFAULTS.concurrency
  const queue = new Queue(concurrency, args.integer("queue", 0, 10_000) ?? DEFAULTS.queue)
  const notebook = await openNotebook(args.positionals)
  checkSyntax(notebook)
  const files = await filePlaces(args)

  const model = chooseModel(args, notebook, terminal)
  if (args.has("model") || usesModel(notebook)) await model.loadModel(undefined)
  const log = (line: string): unknown => terminal.stderr.write(`${inert(line)}\n`)
  const search = diskSearch(terminal.env)
  const threads = new CellThreads({ notebook, files })
  const answer = (run: ServedRun): Promise<string> => threads.answer(run)
  const server = createServer(routeListener({ path, answer, model, search, queue, timeoutSeconds, origins, log }))

  await once(server.listen(port, host), "listening").catch(async (cause: NodeJS.ErrnoException) => {
    await threads.close()
    const problem = cause.code === "EADDRINUSE" ? "It is in use; choose another with --port." : messageOf(cause)
    throw new UsageError(`Cannot listen on port ${port} of ${host}. ${problem}`, { cause })
  })
  const bound = server.address() as AddressInfo
  const address = bound.family === "IPv6" ? `[${bound.address}]` : bound.address
  drainOnSigterm(server, log)
  terminal.stdout.write(`Listening on http://${address}:${bound.port}${path}\n`)
  if (!/^(127\.|::1$)/.test(bound.address)) log("Anyone who can reach this address can run the notebook.")
  await once(server, "close")
  await threads.close()
}

/** A second signal finds no handler, and ends the process at once. */
function drainOnSigterm(server: Server, log: (line: string) => void): void {
  server.on("request", (_, response) => response.on("close", () => server.listening || server.closeIdleConnections()))
  process.once("SIGTERM", () => {
    log("Taking no more requests, and finishing those that run or wait.")
    server.close()
  })
}

function checkPath(route: string): string {
  const path = route.startsWith("/") ? route : `/${route}`
  if (/^[\w./~-]+$/.test(path) && path !== HEALTH_PATH) return path
  throw new UsageError(`--route must be a plain path other than ${HEALTH_PATH}, not ${JSON.stringify(route)}.`)
}

function checkOrigin(url: string): string {
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return new URL(url).origin
  throw new UsageError(`--allow-origin takes an address such as http://localhost:5173, not ${JSON.stringify(url)}.`)
}

/** A notebook that could answer no request should not start a server. */
function checkSyntax({ cells }: Notebook): void {
  for (const [index, cell] of cells.entries()) {
    try {
      if (cell.kind === "code") compileCell(cell.source)
    } catch (error) {
      if (!(error instanceof CellSyntaxError)) throw error
      const { name, message, position } = error
      throw new CellError(cell, index, { type: "error", name, message, ...position }, error)
    }
  }
}

function usesModel({ cells }: Notebook): boolean {
  return cells.some(({ kind, source }) => kind === "handlebars" || (kind === "code" && /\bmodel\b/.test(source)))
}
