import fc from "fast-check"
import { describe, expect, test, vi } from "vitest"
import type { Backend } from "../backend.ts"
import { MAX_TEXT_BYTES } from "../hub/folder.ts"
import { MAX_WEIGHTS, readArchitecture } from "./architecture.ts"
import { loadCpuModel } from "./index.ts"
import { MAX_CACHES, WORTH_KEEPING } from "./kv-cache.ts"
import { slowLogits } from "./testing/slow-transformer.ts"
import { asFiles, jsonBytes, TINY_END, tinyModel, type TinyModel } from "./testing/tiny-model.ts"

const load = ({ files }: TinyModel, options = {}) => loadCpuModel(asFiles(files), { threads: 1, ...options })
const ids = (length: number) => Array.from({ length }, (_, index) => (index * 37) % 256)

async function expectLogits(backend: Backend, model: TinyModel, context: number[]) {
  const logits = await backend.logits(context)
  const errors = slowLogits(model, context).map((expected, id) => Math.abs(expected - logits[id]))
  expect(Math.max(...errors)).toBeLessThan(1e-3)
}

describe("logits", () => {
  test.each([
    ["llama", "BF16", 1],
    ["qwen2", "F16", 3],
    ["qwen3", "F32", 1],
  ] as const)(
    "%s in %s, %i files: they are the textbook's after any reads and rollbacks",
    async (family, dtype, shards) => {
      const model = tinyModel(family, { dtype, shards })
      const backend = await load(model)
      let context = ids(150)
      await expectLogits(backend, model, context)
      await fc.assert(
        fc.asyncProperty(fc.nat(80), fc.array(fc.nat(257), { maxLength: 5 }), async (kept, added) => {
          context = [...context.slice(0, kept + 1), ...added]
          await expectLogits(backend, model, context)
        }),
        { numRuns: 15 },
      )
    },
  )

  test("a step, a fork and a rerun read only the tokens that changed", async () => {
    const backend = await load(tinyModel())
    const reads: number[] = []
    for (const context of [[1, 2, 3], [1, 2, 3, 4], [1, 2], [1, 2, 3, 4], [1, 2, 9, 4], [7]]) {
      await backend.logits(context, { onRead: (count) => reads.push(count) })
    }
    expect(reads).toEqual([3, 1, 0, 0, 2, 1])
  })

  test("prompts that take turns are each read once, until too many push the oldest out", async () => {
    const model = tinyModel()
    const backend = await load(model)
    const prompt = (variant: number) => [1, 2, variant, ...ids(WORTH_KEEPING)]
    const reads: number[] = []
    const read = (variant: number) => backend.logits(prompt(variant), { onRead: (count) => reads.push(count) })
    for (const variant of [0, 1, 0, 1]) await read(variant)
    await expectLogits(backend, model, [...prompt(1), 5])
    for (let variant = 2; variant <= MAX_CACHES; variant++) await read(variant)
    for (const variant of [1, 0]) await read(variant)
    expect(reads.toSpliced(4, MAX_CACHES - 1)).toEqual([19, 17, 0, 0, 0, 17])
  })

  test("a Stop from the event loop interrupts a long read, and the model goes on", async () => {
    const model = tinyModel()
    const backend = await load(model)
    let time = performance.now()
    const slowClock = vi.spyOn(performance, "now").mockImplementation(() => (time += 100))
    const stop = new AbortController()
    const reading = backend.logits(ids(2000), { signal: stop.signal, onRead: () => setTimeout(() => stop.abort()) })
    await expect(reading).rejects.toMatchObject({ code: "aborted" })
    slowClock.mockRestore()
    await expectLogits(backend, model, ids(70))
  })

  test("an empty context is read as the end of an earlier text", async () => {
    const backend = await load(tinyModel())
    expect([...(await backend.logits([]))]).toEqual([...(await backend.logits([TINY_END]))])
  })

  test("a full context, an unknown id and an unloaded model are errors", async () => {
    const backend = await load(tinyModel(), { contextLength: 8 })
    await backend.logits(ids(8))
    await expect(backend.logits(ids(9))).rejects.toMatchObject({ code: "context-full" })
    await expect(backend.logits([260])).rejects.toThrow("no token 260")
    await backend.dispose()
    await expect(backend.logits([1])).rejects.toThrow("unloaded")
  })
})

describe("loading", () => {
  const { config, files } = tinyModel()
  const configured = (changes: object) => ({ "config.json": jsonBytes({ ...config, ...changes }) })
  const weights = files["model.safetensors"]

  test.each([
    ["has no config.json", { "config.json": undefined }],
    ["has no tokenizer.json", { "tokenizer.json": undefined }],
    ["has no model.safetensors", { "model.safetensors": undefined }],
    ["config.json is damaged", { "config.json": Buffer.from("{") }],
    ['its type is "gpt2"', configured({ model_type: "gpt2" })],
    ["quantized", configured({ quantization_config: {} })],
    ['scaling is "yarn"', configured({ rope_scaling: { type: "yarn" } })],
    ["no valid hidden_size", configured({ hidden_size: "wide" })],
    ["config.json implies [25, 16]", configured({ intermediate_size: 25 })],
    ["lack model.layers.2", configured({ num_hidden_layers: 3 })],
    ["is cut short", { "model.safetensors": weights.subarray(0, -1) }],
    ["is cut short", { "model.safetensors": weights.subarray(0, 50) }],
    ["Git LFS pointer", { "model.safetensors": Buffer.from("version https://git-lfs.github.com/spec/v1\n") }],
    [
      "not a file beside it",
      { "model.safetensors": undefined, "model.safetensors.index.json": jsonBytes({ weight_map: { a: "../b" } }) },
    ],
  ])("says: %s", async (message, changes) => {
    const present = Object.entries({ ...files, ...changes }).filter(([, bytes]) => bytes)
    await expect(loadCpuModel(asFiles(Object.fromEntries(present) as TinyModel["files"]))).rejects.toMatchObject({
      code: "model",
      message: expect.stringContaining(message),
    })
  })

  test.each(["utf8", "utf16le"] as const)("reads a config saved as %s with a BOM and CRLF", async (encoding) => {
    const text = `\uFEFF${JSON.stringify({ ...config, max_position_embeddings: 77 }, null, 2)}`.replaceAll("\n", "\r\n")
    const backend = await loadCpuModel(asFiles({ ...files, "config.json": Buffer.from(text, encoding) }))
    expect(backend.contextLength).toBe(77)
  })

  test("takes the chat template from chat_template.jinja", async () => {
    const template = Buffer.from("{% for m in messages %}{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}")
    const { tokenizer } = await loadCpuModel(
      asFiles({ ...files, "tokenizer_config.json": jsonBytes({}), "chat_template.jinja": template }),
    )
    expect(tokenizer.chat?.between("user", "assistant")).toEqual([TINY_END, "assistant: "])
  })

  test("refuses a config too large to be one, without reading it", async () => {
    const folder = { name: "It", open: async () => ({ size: MAX_TEXT_BYTES + 1, read: () => Promise.reject() }) }
    await expect(loadCpuModel(folder)).rejects.toThrow("config.json is larger than 200 MB")
  })

  test("refuses a model just too large for WebAssembly", () => {
    const rows = (MAX_WEIGHTS - 2 * 16 * (48 + 72)) / 16
    expect(readArchitecture({ ...config, vocab_size: rows }).vocabulary).toBe(rows)
    expect(() => readArchitecture({ ...config, vocab_size: rows + 1 })).toThrow("memory holds 900 million")
  })

  test("Llama 3's scaling keeps fast rotations, slows slow ones, and blends between", () => {
    const rope_scaling = { rope_type: "llama3", factor: 8, low_freq_factor: 1, high_freq_factor: 4 }
    const { frequencies } = readArchitecture({
      ...config,
      head_dim: 6,
      rope_scaling: { ...rope_scaling, original_max_position_embeddings: 128 },
    })
    expect(frequencies).toEqual([1, expect.closeTo(0.04275, 4), expect.closeTo(0.01 / 8, 8)])
  })
})
