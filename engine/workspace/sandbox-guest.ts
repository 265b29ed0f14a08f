// The sandbox's end of the port: runs cells when told to, and asks the page for all that they need.
import type { CellCall } from "../notebook/calls.ts"
import type { Kernel } from "../notebook/kernel.ts"
import type { KernelJob } from "../notebook/turn.ts"
import type { RunOptions } from "../program/runner.ts"
import { Caller } from "./rpc.ts"
import { MAX_OPEN_CALLS, type FromSandbox, type ToSandbox } from "./sandbox-protocol.ts"

/** Written out beforehand, since what a cell has broken may be JSON itself. */
const BROKEN = JSON.stringify({ type: "broken" } satisfies FromSandbox)

export function serveKernel(port: MessagePort, kernel: Kernel, onJob?: (job: KernelJob) => void): void {
  const send = (message: FromSandbox): void => port.postMessage(JSON.stringify(message))
  const caller = new Caller<CellCall>(send)
  const heldBack: (() => void)[] = []
  let openCalls = 0
  let running: AbortController | undefined

  kernel.onLateError = (runId, error) => send({ type: "late", runId, error })
  port.onmessage = ({ data: message }: MessageEvent<ToSandbox>) => {
    if (message.type === "run") run(message.job).catch(() => port.postMessage(BROKEN))
    else if (message.type === "abort") running?.abort()
    else if (message.type === "forget") kernel.forget(message.runId)
    else caller.receive(message)
  }

  async function run(job: KernelJob): Promise<void> {
    const turn = (running = new AbortController())
    onJob?.(job)
    const ending = await kernel.run(job, {
      signal: turn.signal,
      call,
      onEvent: (event) => running === turn && send({ type: "event", event }),
    })
    running = undefined
    send({ type: "ended", ending })
  }

  async function call(request: CellCall, options: RunOptions): Promise<unknown> {
    if (openCalls < MAX_OPEN_CALLS) openCalls++
    else await new Promise<void>((resolve) => heldBack.push(resolve))
    try {
      return await caller.call(request, options)
    } finally {
      const next = heldBack.shift()
      if (next) next()
      else openCalls--
    }
  }
}
