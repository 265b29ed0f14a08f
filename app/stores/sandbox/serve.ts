// The sandbox's end of the port: runs cells when told to, and asks the page for all that they need.
import { EspalierError } from "../../../engine/errors.ts"
import { notRun, type Kernel } from "../../../engine/notebook/kernel.ts"
import { restoreDefinitions, saveDefinitions } from "../../../engine/notebook/saved-definitions.ts"
import type { Definitions } from "../../../engine/notebook/scope.ts"
import { StreamedTokens, type Abridged } from "../../../engine/notebook/streamed-tokens.ts"
import { AppendError, type RunOptions } from "../../../engine/program/runner.ts"
import { eventWriter } from "./event-line.ts"
import { MAX_OPEN_CALLS, type Above, type Call, type FromSandbox, type ToSandbox } from "./protocol.ts"

interface OpenCall {
  resolve(value: unknown): void
  reject(error: unknown): void
  stream: StreamedTokens
  onTokens?: RunOptions["onTokens"]
}

interface HeldRun {
  definitions: Definitions
  /** The nodes that the page keeps with it. */
  nodeIds: Set<string>
}

/** Written out beforehand, since what a cell has broken may be JSON itself. */
const BROKEN = JSON.stringify({ type: "broken" } satisfies FromSandbox)

export function serve(port: MessagePort, kernel: Kernel): void {
  const runs = new Map<string, HeldRun>()
  const calls = new Map<number, OpenCall>()
  const heldBack: (() => void)[] = []
  let openCalls = 0
  let lastCallId = 0
  let running: AbortController | undefined

  port.onmessage = ({ data: message }: MessageEvent<ToSandbox>) => {
    switch (message.type) {
      case "run":
        return void run(message).catch(() => port.postMessage(BROKEN))
      case "abort":
        return running?.abort()
      case "forget":
        return void runs.delete(message.runId)
      case "tokens":
        calls.get(message.callId)?.stream.apply(message.delta)
        return calls.get(message.callId)?.onTokens?.(message.delta)
      case "answer":
        return calls.get(message.callId)?.resolve(message.value)
      case "refusal": {
        const error = new EspalierError(message.code, message.message)
        const open = calls.get(message.callId)
        return open?.reject(message.partial ? new AppendError(error, open.stream.complete(message.partial)) : error)
      }
    }
  }

  async function run({ runId, cell, above, inputs }: ToSandbox & { type: "run" }): Promise<void> {
    const turn = new AbortController()
    const { signal } = turn
    running = turn
    const nodeIds = new Set<string>()
    const write = eventWriter((id) => above.some((each) => "runId" in each && runs.get(each.runId)?.nodeIds.has(id)))
    const result = await kernel.run(cell, definitionsFor(above), {
      runner: {
        append: (request, options) => call({ method: "append", request }, options),
        score: (request, options) => call({ method: "score", request }, options),
        contextLength: () => call({ method: "contextLength" }, { signal }),
      },
      ask: (label) => call({ method: "ask", label }, { signal }),
      search: (query, options) => call({ method: "search", query, options }, { signal }),
      inputs,
      signal,
      onEvent(event) {
        if (running !== turn) return
        if (event.type === "node" || event.type === "inherited") nodeIds.add(event.id)
        send(write(event))
      },
    })
    runs.set(runId, { definitions: result.definitions, nodeIds })
    const saved = saveDefinitions(result)
    running = undefined
    turn.abort()
    send({ type: "ended", failed: result.failure !== undefined, saved })
  }

  function definitionsFor(cells: Above[]): Definitions[] {
    const above: Definitions[] = []
    for (const cell of cells) {
      if ("runId" in cell && cell.restore) {
        const { saved, nodes } = cell.restore
        const nodeIds = new Set(nodes.map(({ id }) => id))
        runs.set(cell.runId, { definitions: restoreDefinitions(kernel, saved, nodes, above), nodeIds })
      }
      const definitions = "runId" in cell ? runs.get(cell.runId)?.definitions : notRun(cell.notRun)
      if (definitions) above.push(definitions)
    }
    return above
  }

  /** The page answers every call, a cancelled one too: an append still has its partial segment to hand over. */
  async function call<Value>(request: Call, { signal, onTokens }: RunOptions = {}): Promise<Value> {
    if (openCalls < MAX_OPEN_CALLS) openCalls++
    else await new Promise<void>((resolve) => heldBack.push(resolve))
    const callId = ++lastCallId
    const cancel = (): void => send({ type: "cancel", callId })
    try {
      if (signal?.aborted) throw new EspalierError("aborted", "Stopped.")
      signal?.addEventListener("abort", cancel)
      const stream = new StreamedTokens()
      const answer = await new Promise((resolve, reject) => {
        calls.set(callId, { resolve, reject, stream, onTokens })
        send({ type: "call", callId, call: request })
      })
      return (request.method === "append" ? stream.complete(answer as Abridged) : answer) as Value
    } finally {
      signal?.removeEventListener("abort", cancel)
      calls.delete(callId)
      const next = heldBack.shift()
      if (next) next()
      else openCalls--
    }
  }

  function send(message: FromSandbox): void {
    port.postMessage(JSON.stringify(message, finite))
  }
}

/** JSON has no infinity, which is the log probability of a token that cannot occur. */
function finite(_key: string, value: unknown): unknown {
  return typeof value === "number" ? Math.max(-Number.MAX_VALUE, Math.min(value || 0, Number.MAX_VALUE)) : value
}
