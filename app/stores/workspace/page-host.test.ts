import { expect, test, vi } from "vitest"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { Recorder } from "../../../engine/notebook/recorder.ts"
import { answerAsk } from "./asks.ts"
import { MAX_SEARCHES, pageHost } from "./page-host.ts"

vi.mock("../search/page-search.ts", () => {
  let searches = 0
  return {
    async pageSearch(query: string, _: unknown, { onRecord }: any) {
      const results = [{ title: `${query} ${++searches}` }]
      onRecord({ query, results })
      return results
    },
  }
})

const fresh = () => new AbortController().signal

function start(replay?: CellRun) {
  const recorder = new Recorder("", 0)
  return { recorder, host: pageHost(recorder.id, (output) => recorder.add(output), replay) }
}

test("a replay gets the earlier answers and results once each, and then goes its own way", async () => {
  const first = start()
  const asked = first.host.ask("Name", fresh())
  answerAsk(first.recorder.id, "Pear")
  expect(await asked).toBe("Pear")
  const results = await first.host.search("a", {}, fresh())
  const run = first.recorder.snapshot("done")

  const { host, recorder } = start(run)
  expect(await host.ask("Name", fresh())).toBe("Pear")
  expect(await host.search("a", {}, fresh())).toEqual(results)
  expect(recorder.snapshot().outputs).toEqual(run.outputs)

  expect(await host.search("a", {}, fresh())).not.toEqual(results)
  const stopper = new AbortController()
  const again = host.ask("Name", stopper.signal)
  stopper.abort()
  await expect(again).rejects.toMatchObject({ code: "aborted" })
})

test("searches are capped", async () => {
  const { host } = start()
  for (let count = 0; count < MAX_SEARCHES; count++) await host.search("a", {}, fresh())
  await expect(host.search("a", {}, fresh())).rejects.toMatchObject({ code: "limit" })
})
