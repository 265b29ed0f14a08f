import { expect, test } from "vitest"
import { Recorder } from "./recorder.ts"

const tokens = (...texts: string[]) => texts.map((text) => ({ text, origin: "generated" as const }))

test("an append under way takes back its own tokens, then its parent's, and is kept if the run ends there", () => {
  const recorder = new Recorder({ id: "run", source: "", seed: 0 })
  recorder.record({ type: "begin", id: "a", parent: null })
  recorder.record({ type: "tokens", id: "a", retract: 0, tokens: tokens("x", "y") })
  const early = recorder.snapshot()
  recorder.record({ type: "tokens", id: "a", retract: 3, tokens: tokens("z") })

  expect(early.appending).toMatchObject([{ retract: 0, tokens: tokens("x", "y") }])
  expect(recorder.snapshot().appending).toMatchObject([{ retract: 1, tokens: tokens("z") }])
  expect(recorder.snapshot().outputs).toBe(early.outputs)
  expect(recorder.snapshot("stopped")).toMatchObject({ appending: [], nodes: [{ id: "a", segment: { text: "z" } }] })
})
