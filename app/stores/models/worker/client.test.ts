import { expect, onTestFinished, test, vi } from "vitest"
import { startModelWorker } from "./client.ts"

test("a worker whose code does not load fails every call, now and later", async () => {
  const worker = Object.assign(new EventTarget(), { postMessage: vi.fn(), terminate: vi.fn() })
  vi.stubGlobal("Worker", function () {
    return worker
  })
  onTestFinished(() => void vi.unstubAllGlobals())
  const end = new AbortController()
  const client = startModelWorker({ signal: end.signal, onBroken: (message) => end.abort(new Error(message)) })

  const calls = [client.append({}), client.score({})]
  worker.dispatchEvent(new Event("error"))
  for (const call of [...calls, client.append({})]) await expect(call).rejects.toThrow("could not be loaded")
  expect(worker.terminate).toHaveBeenCalled()
})
