// Calls across a port: between the page and the sandbox, the page and the model worker, and a server's two threads.
import * as v from "valibot"
import { EspalierError, messageOf, onAbort, throwIfAborted, untilAborted, type ErrorCode } from "../errors.ts"
import { AppendError, type CallTable, type Invocation, type RunOptions } from "../program/runner.ts"
import { accumulate, type Appended, type TokenDelta } from "../program/trace.ts"
import { parse } from "../schema.ts"

export type CallMessage<Call> = { type: "call"; callId: number; call: Call } | { type: "cancel"; callId: number }

/** A segment comes without its tokens, which have crossed as deltas. To copy thousands at once would stall a page. */
export type Reply = { callId: number } & (
  | { type: "tokens"; delta: TokenDelta }
  | { type: "result"; value: unknown }
  | { type: "failure"; code: ErrorCode; message: string; segment?: Appended }
)

/** The call with its request as `table` describes it. Throws an error that names what is amiss. */
export function checkCall<Table extends CallTable, Call extends Invocation>(
  table: Table,
  call: Call,
): Call & Invocation<keyof Table & string> {
  const method = parse(v.picklist(Object.keys(table)), call.method)
  return { ...call, request: parse(table[method].request, call.request) }
}

interface OpenCall extends RunOptions {
  resolve(value: unknown): void
  reject(error: unknown): void
  streamed: TokenDelta
}

/** The end that asks. */
export class Caller<Call extends Invocation> {
  readonly #send: (message: CallMessage<Call>) => void
  readonly #graceMs: number | undefined
  readonly #open = new Map<number, OpenCall>()
  #lastId = 0

  /** A cancelled call still waits for its reply, which may hold a partial segment: for `graceMs`, if that is given. */
  constructor(send: (message: CallMessage<Call>) => void, graceMs?: number) {
    this.#send = send
    this.#graceMs = graceMs
  }

  async call(call: Call, { signal, onTokens }: RunOptions = {}): Promise<unknown> {
    throwIfAborted(signal)
    const callId = ++this.#lastId
    const streamed: TokenDelta = { retract: 0, tokens: [] }
    const reply = new Promise((resolve, reject) => this.#open.set(callId, { resolve, reject, onTokens, streamed }))
    const stopListening = onAbort(signal, () => this.#send({ type: "cancel", callId }))
    try {
      this.#send({ type: "call", callId, call })
      const value = await (this.#graceMs === undefined ? reply : untilAborted(reply, signal, this.#graceMs))
      return call.method === "append" ? { ...(value as Appended), tokens: streamed.tokens } : value
    } finally {
      this.#open.delete(callId)
      stopListening()
    }
  }

  receive(reply: Reply): void {
    const open = this.#open.get(reply.callId)
    if (!open) return
    if (reply.type === "result") return open.resolve(reply.value)
    if (reply.type === "tokens") {
      accumulate(open.streamed, reply.delta)
      return open.onTokens?.(reply.delta)
    }
    const error = new EspalierError(reply.code, reply.message)
    open.reject(reply.segment ? new AppendError(error, { ...reply.segment, tokens: open.streamed.tokens }) : error)
  }

  /** For when the other end is gone. */
  failAll(error: unknown): void {
    for (const open of this.#open.values()) open.reject(error)
  }
}

/** The end that answers. It replies to every call, a cancelled one too. */
export class Responder<Call extends Invocation> {
  readonly #handle: (call: Call, options: RunOptions) => Promise<unknown>
  readonly #send: (reply: Reply) => void
  readonly #open = new Map<number, AbortController>()

  constructor(handle: (call: Call, options: RunOptions) => Promise<unknown>, send: (reply: Reply) => void) {
    this.#handle = handle
    this.#send = send
  }

  get openCalls(): number {
    return this.#open.size
  }

  /** Resolves once the reply, if there is to be one, has been sent. */
  async receive(message: CallMessage<Call>): Promise<void> {
    const { callId } = message
    if (message.type === "cancel") return this.#open.get(callId)?.abort()
    if (this.#open.has(callId)) return
    const controller = new AbortController()
    const { signal } = controller
    const onTokens = (delta: TokenDelta): void => this.#send({ type: "tokens", callId, delta })
    this.#open.set(callId, controller)
    try {
      const value = await this.#handle(message.call, { signal, onTokens })
      const isSegment = message.call.method === "append"
      this.#send({ type: "result", callId, value: isSegment ? { ...(value as Appended), tokens: [] } : value })
    } catch (error) {
      const code = error instanceof EspalierError ? error.code : signal.aborted ? "aborted" : "model"
      const segment = error instanceof AppendError ? { ...error.segment, tokens: [] } : undefined
      this.#send({ type: "failure", callId, code, message: messageOf(error), segment })
    } finally {
      this.#open.delete(callId)
    }
  }

  cancelAll(): void {
    for (const controller of this.#open.values()) controller.abort()
  }
}
