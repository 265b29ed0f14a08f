// The page's end of the port. It trusts nothing that the sandbox says, and replaces a sandbox that misbehaves.
import { EspalierError, messageOf } from "../errors.ts"
import type { CellCall } from "../notebook/calls.ts"
import type { KernelHost, KernelJob } from "../notebook/turn.ts"
import type { Executor } from "./host.ts"
import { Responder } from "./rpc.ts"
import { MAX_OPEN_CALLS, readMessage, type FromSandbox, type ToSandbox } from "./sandbox-protocol.ts"

/** How long a stopped cell has to end by itself, before it loses its frame. */
const GRACE_MS = 600
/** Messages that a run may send unprompted. Each message from the page earns it a few more. */
export const MESSAGE_ALLOWANCE = 60_000
const EARNED_MESSAGES = 4
export const MAX_OUTPUTS = 5000
export const MAX_REPORTED_LENGTH = 256_000_000

export interface Connection {
  port: MessagePort
  close(): void
}

interface ActiveRun {
  runId: string
  host: KernelHost
  responder: Responder<CellCall>
  outputs: number
  reportedLength: number
  finish(ending: "done" | "failed"): void
}

export class Sandbox implements Executor {
  onLateError: Executor["onLateError"]
  readonly #connect: (onDeath: () => void) => Promise<Connection>
  readonly #graceMs: number
  #connection: Connection | undefined
  readonly #held = new Set<string>()
  #active: ActiveRun | undefined
  #allowance = 0

  constructor(connect: (onDeath: () => void) => Promise<Connection>, graceMs = GRACE_MS) {
    this.#graceMs = graceMs
    this.#connect = connect
  }

  async run(job: KernelJob, host: KernelHost): Promise<"done" | "failed"> {
    const connection = (this.#connection ??= await this.#open())
    if (host.signal.aborted) return "failed"

    const responder = new Responder<CellCall>(
      (call, options) => host.call(call, options),
      (reply) => this.#connection === connection && this.#send(reply),
    )
    let grace: ReturnType<typeof setTimeout> | undefined
    const stop = (): void => {
      this.#send({ type: "abort" })
      responder.cancelAll()
      grace = setTimeout(() => this.close(), this.#graceMs)
    }
    host.signal.addEventListener("abort", stop)
    try {
      return await new Promise((finish) => {
        this.#active = { runId: job.runId, host, responder, outputs: 0, reportedLength: 0, finish }
        this.#allowance = MESSAGE_ALLOWANCE
        this.#send({ type: "run", job })
      })
    } finally {
      clearTimeout(grace)
      host.signal.removeEventListener("abort", stop)
    }
  }

  holds(runId: string): boolean {
    return this.#held.has(runId)
  }

  forget(runId: string): void {
    if (this.#held.delete(runId)) this.#send({ type: "forget", runId })
  }

  /** Removes the frame. The next run starts another. */
  close(): void {
    this.#connection?.close()
    this.#connection = undefined
    this.#held.clear()
    this.#end("failed")
  }

  async #open(): Promise<Connection> {
    const connection = await this.#connect(() => this.#fail("The sandbox died. The cell may have run out of memory."))
    connection.port.onmessage = ({ data }) => {
      if (this.#connection !== connection) return
      try {
        if (--this.#allowance < 0) throw new EspalierError("limit", "it sent too many messages")
        this.#receive(readMessage(data), (data as string).length)
      } catch (error) {
        this.#fail(`The cell was ended: ${messageOf(error).replace(/\.$/, "")}.`)
      }
    }
    return connection
  }

  #receive(message: FromSandbox, length: number): void {
    if (message.type === "late") return this.onLateError?.(message.runId, { ...message.error, partial: undefined })
    const active = this.#active
    if (!active) return
    switch (message.type) {
      case "event":
        active.reportedLength += length
        if (message.event.type === "output") active.outputs++
        if (active.reportedLength > MAX_REPORTED_LENGTH || active.outputs > MAX_OUTPUTS) {
          throw new EspalierError("limit", "it made too much output")
        }
        return active.host.onEvent(message.event)
      case "call":
        if (active.responder.openCalls >= MAX_OPEN_CALLS) {
          throw new EspalierError("limit", "it made too many calls at once")
        }
        return void active.responder.receive(message)
      case "cancel":
        return void active.responder.receive(message)
      case "broken":
        throw new EspalierError("unsupported", "it broke the sandbox, perhaps by changing something built in")
      case "ended":
        this.#held.add(active.runId)
        this.#end(message.ending)
    }
  }

  #send(message: ToSandbox): void {
    this.#allowance += EARNED_MESSAGES
    this.#connection?.port.postMessage(message)
  }

  #fail(message: string): void {
    const output = { type: "error", name: "EspalierError", code: "limit", message } as const
    this.#active?.host.onEvent({ type: "output", output })
    this.close()
  }

  #end(ending: "done" | "failed"): void {
    const active = this.#active
    this.#active = undefined
    active?.responder.cancelAll()
    active?.finish(ending)
  }
}
