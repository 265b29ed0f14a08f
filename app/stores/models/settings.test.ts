import fc from "fast-check"
import { expect, test } from "vitest"
import sample from "./samples/settings-1.json" with { type: "json" }
import { CONTEXT_LENGTH, isContextLength, parseSettings } from "./settings.ts"

test("settings of version 1 are read whole", () => {
  expect({ version: 1, ...parseSettings(sample) }).toEqual(sample)
})

test("a damaged field loses only itself", () => {
  const damaged = { ...sample, choice: { kind: "quantum", name: "x" }, mirror: "http://example.org" }
  expect(parseSettings(damaged)).toEqual({ ...parseSettings(sample), choice: undefined, mirror: undefined })
  fc.assert(fc.property(fc.jsonValue(), (stored) => isContextLength(parseSettings(stored).contextLength)))
})

test("own weights are kept with their library, unless either is at an address that the page may not use", () => {
  const choice = { kind: "webllm", name: "orchard/pears-MLC", library: "https://example.org/pears.wasm" }
  const read = (change) => parseSettings({ version: 1, choice: { ...choice, ...change } }).choice
  expect([read({}), read({ library: "Qwen3-4B" })]).toEqual([choice, { ...choice, library: "Qwen3-4B" }])
  expect([read({ library: "http://example.org/a.wasm" }), read({ name: "pears" })]).toEqual([undefined, undefined])
})

test("the context length has edges", () => {
  const { min, max } = CONTEXT_LENGTH
  expect([min - 1, min, max, max + 1, 1000.5].map(isContextLength)).toEqual([false, true, true, false, false])
})
