// The page's end of the port. It trusts nothing that the sandbox says, and replaces a sandbox that misbehaves.
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { RunEvent, RunStatus } from "../../../engine/notebook/cell-run.ts"
import type { Runnable } from "../../../engine/notebook/kernel.ts"
import { StreamedTokens } from "../../../engine/notebook/streamed-tokens.ts"
import { AppendError, type Runner } from "../../../engine/program/runner.ts"
import type { TokenDelta, TraceNode } from "../../../engine/program/trace.ts"
import { Lineage } from "../workspace/lineage.ts"
import { eventReader, type EventMessage } from "./event-line.ts"
import { readMessage } from "./messages.ts"
import { MAX_OPEN_CALLS, type Above, type Call, type FromSandbox, type ToSandbox } from "./protocol.ts"

/** How long a stopped call waits for its answer. A pass of the model may take longer, and the cell must not. */
const CALL_GRACE_MS = 200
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

/** What a cell may ask of the page, beside the model. */
export interface PageHost {
  ask(label: string, signal: AbortSignal): Promise<string>
  search(query: unknown, options: unknown, signal: AbortSignal): Promise<unknown>
}

/** What the page keeps of a finished run, so that any later sandbox can have its values back. */
export interface Kept {
  runId: string
  saved: string
  nodes: TraceNode[]
}

export interface Job {
  runId: string
  cell: Runnable
  above: (Kept | { notRun: Runnable })[]
  inputs: Record<string, unknown>
  runner: Runner
  host: PageHost
  signal: AbortSignal
  onEvent(event: RunEvent): void
}

export interface Outcome {
  status: Exclude<RunStatus, "running">
  /** Absent if the sandbox did not survive the run. */
  saved?: string
}

interface Active {
  job: Job
  read: (message: EventMessage) => RunEvent
  lineage: Lineage
  calls: Map<number, AbortController>
  outputs: number
  reportedLength: number
  finish(outcome: Outcome): void
}

export class Sandbox {
  readonly #connect: (onDeath: () => void) => Promise<Connection>
  readonly #graceMs: number
  #connection: Connection | undefined
  /** The runs whose values the present worker holds. */
  readonly #held = new Set<string>()
  #active: Active | undefined
  #allowance = 0

  constructor(connect: (onDeath: () => void) => Promise<Connection>, graceMs = GRACE_MS) {
    this.#graceMs = graceMs
    this.#connect = connect
  }

  /** Runs one cell. Runs must not overlap. It rejects only if no sandbox can be started. */
  async run(job: Job): Promise<Outcome> {
    this.#connection ??= await this.#open()
    if (job.signal.aborted) return { status: "stopped" }

    let grace: ReturnType<typeof setTimeout> | undefined
    const stop = (): void => {
      this.#send({ type: "abort" })
      for (const call of this.#active?.calls.values() ?? []) call.abort()
      grace = setTimeout(() => this.close(), this.#graceMs)
    }
    job.signal.addEventListener("abort", stop)
    try {
      return await new Promise((finish) => {
        const read = eventReader(job.above.flatMap((each) => ("nodes" in each ? each.nodes : [])))
        this.#active = { job, read, lineage: new Lineage(), calls: new Map(), outputs: 0, reportedLength: 0, finish }
        this.#allowance = MESSAGE_ALLOWANCE
        const { runId, cell, inputs } = job
        this.#send({ type: "run", runId, cell, inputs, above: job.above.map((each) => this.#introduce(each)) })
      })
    } finally {
      clearTimeout(grace)
      job.signal.removeEventListener("abort", stop)
    }
  }

  forget(runId: string): void {
    if (this.#held.delete(runId)) this.#send({ type: "forget", runId })
  }

  /** Removes the frame. The next run starts another. */
  close(): void {
    this.#connection?.close()
    this.#connection = undefined
    this.#held.clear()
    this.#end({ status: this.#active?.job.signal.aborted ? "stopped" : "failed" })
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

  #introduce(cell: Job["above"][number]): Above {
    if ("notRun" in cell) return cell
    const { runId, ...restore } = cell
    if (this.#held.has(runId)) return { runId }
    this.#held.add(runId)
    return { runId, restore }
  }

  #receive(message: FromSandbox, length: number): void {
    const active = this.#active
    if (!active) return
    switch (message.type) {
      case "event":
      case "inherited":
        return report(active, active.read(message), length)
      case "call":
        if (active.calls.size >= MAX_OPEN_CALLS || active.calls.has(message.callId)) {
          throw new EspalierError("limit", "it made too many calls at once")
        }
        return void this.#answer(active, message.callId, message.call)
      case "cancel":
        return active.calls.get(message.callId)?.abort()
      case "broken":
        throw new EspalierError("unsupported", "it broke the sandbox, perhaps by changing something built in")
      case "ended": {
        const { runId, signal } = active.job
        this.#held.add(runId)
        this.#end({ status: !message.failed ? "done" : signal.aborted ? "stopped" : "failed", saved: message.saved })
      }
    }
  }

  async #answer({ job, calls }: Active, callId: number, call: Call): Promise<void> {
    const connection = this.#connection
    const reply = (message: ToSandbox): void => {
      if (this.#connection === connection) this.#send(message)
    }
    const controller = new AbortController()
    const { signal } = controller
    calls.set(callId, controller)

    const stream = new StreamedTokens()
    const onTokens = (delta: TokenDelta): void => {
      stream.apply(delta)
      reply({ type: "tokens", callId, delta })
    }

    const perform = (): Promise<unknown> => {
      if (job.signal.aborted) throw new EspalierError("aborted", "Stopped.")
      switch (call.method) {
        case "append":
          return job.runner.append(call.request, { signal, onTokens }).then((segment) => stream.abridge(segment))
        case "score":
          return job.runner.score(call.request, { signal })
        case "contextLength":
          return job.runner.contextLength()
        case "ask":
          return job.host.ask(call.label, signal)
        case "search":
          return job.host.search(call.query, call.options, signal)
      }
    }

    try {
      reply({ type: "answer", callId, value: await Promise.race([perform(), givenUp(signal)]) })
    } catch (error) {
      const code = error instanceof EspalierError ? error.code : signal.aborted ? "aborted" : "model"
      const partial = error instanceof AppendError ? stream.abridge(error.segment) : undefined
      reply({ type: "refusal", callId, code, message: messageOf(error), partial })
    } finally {
      calls.delete(callId)
    }
  }

  #send(message: ToSandbox): void {
    this.#allowance += EARNED_MESSAGES
    this.#connection?.port.postMessage(message)
  }

  #fail(message: string): void {
    this.#active?.job.onEvent({
      type: "output",
      output: { type: "error", name: "EspalierError", code: "limit", message },
    })
    this.close()
  }

  #end(outcome: Outcome): void {
    const active = this.#active
    this.#active = undefined
    for (const call of active?.calls.values() ?? []) call.abort()
    active?.finish(outcome)
  }
}

function givenUp(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.addEventListener("abort", () => setTimeout(reject, CALL_GRACE_MS, new EspalierError("aborted", "Stopped.")))
  })
}

function report(active: Active, event: RunEvent, length: number): void {
  const { lineage, job } = active
  active.reportedLength += length
  if (event.type === "output") active.outputs++
  if (active.reportedLength > MAX_REPORTED_LENGTH || active.outputs > MAX_OUTPUTS) {
    throw new EspalierError("limit", "it made too much output")
  }
  if (event.type === "begin") lineage.admit(event)
  if (event.type === "node" || event.type === "inherited") lineage.add(event)
  if (event.type === "output") lineage.requireFor(event.output)
  job.onEvent(event)
}
