import { expect, test } from "vitest"
import { DEFAULT_CPU_MODEL } from "../../../engine/models/cpu/catalog.ts"
import { detectGpu } from "./gpu-support.ts"
import { isPublicModel, selectModel, suggestedChoice } from "./selection.ts"

const GOOD_LIMITS = {
  maxStorageBuffersPerShaderStage: 10,
  maxComputeWorkgroupStorageSize: 32768,
  maxStorageBufferBindingSize: 2 ** 31,
}

async function select({ adapter = {}, limits = {}, settings = {}, suggestion = "" }) {
  const found = adapter && { features: new Set(["shader-f16"]), limits: { ...GOOD_LIMITS, ...limits }, ...adapter }
  const gpu = await detectGpu({ requestAdapter: async () => found })
  return selectModel({ gpu, settings: { contextLength: 4096, ...settings }, suggestion })
}

test.each([
  [{}, "Qwen3-1.7B-q4f16_1-MLC", "on your GPU, in the 16-bit build"],
  [{ adapter: { features: new Set() } }, "Qwen3-1.7B-q4f32_1-MLC", "32-bit build"],
  [{ settings: { always32Bit: true } }, "Qwen3-1.7B-q4f32_1-MLC", "32-bit build"],
  [{ limits: { maxStorageBufferBindingSize: 2 ** 27 } }, "Qwen3-0.6B-q4f16_1-MLC", "on your GPU"],
  [{ adapter: null }, DEFAULT_CPU_MODEL, "found no GPU"],
  [{ adapter: { info: { isFallbackAdapter: true } } }, DEFAULT_CPU_MODEL, "runs in software"],
  [{ adapter: { info: { architecture: "swiftshader" } } }, DEFAULT_CPU_MODEL, "runs in software"],
  [{ limits: { maxStorageBuffersPerShaderStage: 8 } }, DEFAULT_CPU_MODEL, "lower limits"],
  [{ suggestion: "Qwen3-4B" }, "Qwen3-4B-q4f16_1-MLC", "This notebook suggests it"],
  [{ suggestion: "Qwen/Qwen3-0.6B" }, "Qwen/Qwen3-0.6B", "This notebook suggests it"],
  [{ suggestion: "Qwen3-4B", adapter: null }, DEFAULT_CPU_MODEL, "found no GPU"],
  [{ suggestion: "Qwen3-4B", settings: { choice: { kind: "cpu", name: "a/b" } } }, "a/b", "You chose"],
  [{ adapter: null, settings: { choice: { kind: "webllm", name: "Qwen3-4B" } } }, DEFAULT_CPU_MODEL, "cannot run here"],
])("%j runs %s", async (circumstances, model, reason) => {
  const selection = await select(circumstances)
  expect(selection.plan.id ?? selection.plan.source).toBe(model)
  expect(selection.reason).toContain(reason)
})

test.each(["https://example.org/model", "//example.org/model", "http://localhost/a", "../a", "a/../b", "a/b?c", "/a"])(
  "a notebook cannot suggest the address %s",
  async (suggestion) => expect((await select({ suggestion })).name).toBe("Qwen3-1.7B"),
)

test("a model at an address is not called by it, since its name travels in links", async () => {
  const choice = { kind: "cpu", name: "https://intranet.example.org/team/small-model/resolve/main/" }
  expect((await select({ settings: { choice } })).name).toBe("small-model")
})

test.each(["orchard/pears-q4f16_1-MLC", "https://intranet.example.org/Qwen3-4B/"])(
  "the own weights %s run on the GPU, under a name that no notebook can suggest",
  async (name) => {
    const settings = { choice: { kind: "webllm", name, library: "https://intranet.example.org/pears.wasm" } }
    const selection = await select({ settings })
    expect(selection).toMatchObject({ place: "GPU", plan: { id: name, library: settings.choice.library } })
    expect(selection.name).not.toContain("intranet")
    expect([suggestedChoice(selection.name, {}), isPublicModel(selection.name, settings)]).toEqual([undefined, false])
    expect((await select({ settings, adapter: null })).name).toBe(DEFAULT_CPU_MODEL)
  },
)
