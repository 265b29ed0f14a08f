import fc from "fast-check"
import { expect, test, vi } from "vitest"
import { EspalierError } from "../errors.ts"
import { AppendError, forwarding, invoke, RUNNER_CALLS } from "../program/runner.ts"
import { accumulate, emptyAppend } from "../program/trace.ts"
import { Caller, checkCall, Responder } from "./rpc.ts"

const request = { context: { turns: [], ids: [], loose: [] }, grammar: { kind: "sequence", items: [] } }

/** `runner` as it is seen through a port. */
function across(runner, graceMs?: number) {
  const replies = []
  const caller = new Caller((message) => void responder.receive(structuredClone(message)), graceMs)
  const responder = new Responder(
    (call, options) => invoke(runner, checkCall(RUNNER_CALLS, call), options),
    (reply) => caller.receive((replies[replies.length] = structuredClone(reply))),
  )
  return { remote: forwarding(RUNNER_CALLS, (call, options) => caller.call(call, options)), replies, caller }
}

test("a segment arrives whole, finished or failed, though its tokens cross only as deltas", async () => {
  const deltas = fc.array(fc.record({ retract: fc.nat(3), tokens: fc.array(fc.record({ text: fc.string() })) }))
  await fc.assert(
    fc.asyncProperty(deltas, fc.boolean(), async (all, fails) => {
      const segment = emptyAppend()
      const { remote, replies } = across({
        async append(_, { onTokens }) {
          for (const delta of all) onTokens(delta)
          for (const delta of all) accumulate(segment, delta)
          if (fails) throw new AppendError(new EspalierError("max-tokens", "Too long."), segment)
          return segment
        },
      })
      const result = await remote.append(request).catch((error) => error)
      expect(fails ? result.segment : result).toEqual(segment)
      if (fails) expect([result instanceof AppendError, result.code]).toEqual([true, "max-tokens"])
      expect((replies.at(-1).value ?? replies.at(-1).segment).tokens).toEqual([])
    }),
  )
})

test("a request that the table does not describe fails its call", async () => {
  const { remote, caller } = across({ contextLength: async () => 7 })
  await expect(remote.score({ ...request, options: [1] })).rejects.toThrow("options.0 is malformed")
  await expect(caller.call({ method: "constructor" })).rejects.toThrow("malformed")
  expect(await remote.contextLength()).toBe(7)
})

test("a cancelled call is told, is given up after its grace, and hears no more", async () => {
  let options
  const { remote } = across({ append: (_, given) => new Promise(() => (options = given)) }, 5)
  const [stop, onTokens] = [new AbortController(), vi.fn()]
  const appending = remote.append(request, { signal: stop.signal, onTokens })
  stop.abort()
  await expect(appending).rejects.toMatchObject({ code: "aborted" })
  options.onTokens({ retract: 0, tokens: [] })
  expect([options.signal.aborted, onTokens.mock.calls]).toEqual([true, []])
})
