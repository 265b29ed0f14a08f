import { afterEach, beforeEach, expect, test, vi } from "vitest"
import { EspalierError } from "../../../../engine/errors.ts"
import { AppendError } from "../../../../engine/program/runner.ts"
import { WorkerClient } from "./client.ts"
import { toFailure } from "./protocol.ts"

let worker, client, end

beforeEach(() => {
  worker = Object.assign(new EventTarget(), { postMessage: vi.fn(), terminate: vi.fn() })
  vi.stubGlobal("Worker", function () {
    return worker
  })
  vi.useFakeTimers()
  end = new AbortController()
  client = new WorkerClient({ signal: end.signal, onBroken: (message) => end.abort(new Error(message)) })
})

afterEach(() => void vi.useRealTimers().unstubAllGlobals())

const reply = (data) => worker.dispatchEvent(new MessageEvent("message", { data: structuredClone(data) }))

test("a segment's tokens cross once, as deltas, which may reach into the parent's", async () => {
  const appending = client.append({})
  reply({ type: "tokens", id: 1, delta: { retract: 2, tokens: ["a", "b"] } })
  reply({ type: "tokens", id: 1, delta: { retract: 1, tokens: ["c"] } })
  reply({ type: "result", id: 1, value: { text: "ac", tokens: [] } })
  expect(await appending).toEqual({ text: "ac", tokens: ["a", "c"] })
})

test("a failed append keeps its code and its segment", async () => {
  const appending = client.append({})
  const failure = toFailure(new AppendError(new EspalierError("max-tokens", "Too long."), { text: "so far" }))
  reply({ type: "tokens", id: 1, delta: { retract: 0, tokens: ["so"] } })
  reply({ type: "failure", id: 1, failure })
  await expect(appending).rejects.toBeInstanceOf(AppendError)
  await expect(appending).rejects.toMatchObject({
    code: "max-tokens",
    message: "Too long.",
    segment: { text: "so far", tokens: ["so"] },
  })
})

test("Stop answers within a second even if the worker is busy, and leaves it running", async () => {
  const [stop, onTokens] = [new AbortController(), vi.fn()]
  const failed = client.append({}, { signal: stop.signal, onTokens }).catch((error) => error.code)
  stop.abort()
  expect(worker.postMessage).toHaveBeenLastCalledWith({ id: 1, method: "abort" })
  await vi.advanceTimersByTimeAsync(500)
  expect(await failed).toBe("aborted")

  reply({ type: "tokens", id: 1, delta: { retract: 0, tokens: [] } })
  expect(onTokens).not.toHaveBeenCalled()
  expect(worker.terminate).not.toHaveBeenCalled()
})

test("a worker whose code does not load fails every call, now and later", async () => {
  const calls = [client.append({}), client.score({})]
  worker.dispatchEvent(new Event("error"))
  for (const call of [...calls, client.append({})]) await expect(call).rejects.toThrow("could not be loaded")
  expect(worker.terminate).toHaveBeenCalled()
})
