import { modelVersion } from "@mlc-ai/web-llm"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { jsonBytes, tinyModel, writeFolder } from "../cpu/testing/tiny-model.ts"
import { withRemoteFolder } from "../hub/remote-folder.ts"
import { startMirror } from "../testing/mirror.ts"
import { LIBRARY_FILE, openModelFiles } from "./model-files.ts"
import { resolveSource } from "./model-source.ts"

const OWN = "orchard/own-MLC"
const LISTED_LIBRARY = "Qwen3-0.6B-q4f32_1_cs1k-webgpu.wasm"
const SHARD = "params_shard_0.bin"
const { "tokenizer.json": tokenizer, "tokenizer_config.json": tokenizerConfig } = tinyModel().files
const configFor = (quantization) => jsonBytes({ quantization, tokenizer_files: ["tokenizer.json"] })
const indexOf = (dataPath) => jsonBytes({ records: [{ dataPath, nbytes: 3 }] })

/** A hub with one model and some libraries. A file that `changes` sets to undefined is left out. */
async function hub(changes = {}) {
  const files = {
    "mlc-chat-config.json": configFor("q4f32_1"),
    "tokenizer.json": tokenizer,
    "tokenizer_config.json": tokenizerConfig,
    "tensor-cache.json": indexOf(SHARD),
    [SHARD]: "abc",
    [LISTED_LIBRARY]: "\0asm listed",
    "own.wasm": "\0asm own",
    ...changes,
  }
  const folder = mkdtempSync(join(tmpdir(), "espalier-"))
  writeFolder(folder, Object.fromEntries(Object.entries(files).filter(([, bytes]) => bytes)))
  const mirror = await startMirror({ folders: { [OWN]: folder, [modelVersion]: folder } })
  onTestFinished(() => mirror.close().then(() => rmSync(folder, { recursive: true })))

  const entries = new Map()
  const cache = {
    get: async (model, entry) => entries.get(model + entry),
    put: async (model, entry, bytes) => void entries.set(model + entry, bytes),
    delete: async () => entries.clear(),
  }
  /** Gives the text of the files as WebLLM would read them. */
  async function open(library, { hasF16 = true, model = OWN } = {}) {
    const source = resolveSource(model, { library, mirror: mirror.url, libraryMirror: mirror.url })
    return withRemoteFolder(source.url, { cache }, async (remote, keep) => {
      const opened = await openModelFiles(remote, source, { hasF16, onWeights() {} })
      await keep()
      const read = async (name) => {
        const file = await opened.folder.open(name)
        return Buffer.from(await file.read(0, file.size)).toString()
      }
      return { library: await read(LIBRARY_FILE), index: await read("tensor-cache.json"), weights: await read(SHARD) }
    })
  }
  return { open, requests: mirror.requests, folderUrl: `${mirror.url}/${OWN}/resolve/main/` }
}

test("own weights take the listed library for their quantization, and each file is fetched once", async () => {
  const { open, requests } = await hub()
  expect(await open("Qwen3-0.6B")).toMatchObject({ library: "\0asm listed", weights: "abc" })
  expect(requests).toEqual([...new Set(requests)])
})

test("another library for stored weights is all that is fetched, and only once", async () => {
  const { open, requests, folderUrl } = await hub()
  await open("Qwen3-0.6B-q4f32_1-MLC")
  requests.length = 0
  for (let load = 0; load < 2; load++) {
    expect(await open(`${folderUrl}own.wasm`, { model: folderUrl })).toMatchObject({ library: "\0asm own" })
  }
  await expect(open(`${folderUrl}none.wasm`)).rejects.toThrow("library was not found")
  expect(await open("Qwen3-0.6B")).toMatchObject({ library: "\0asm listed" })
  expect(requests).toEqual(["GET own.wasm", "GET none.wasm"])
})

test("the index of an earlier converter is read under its present name", async () => {
  const { open } = await hub({ "tensor-cache.json": undefined, "ndarray-cache.json": indexOf(SHARD) })
  expect((await open("Qwen3-0.6B")).index).toContain(SHARD)
})

test.each([
  ["has no mlc-chat-config.json", { "mlc-chat-config.json": undefined }],
  ["quantized as q3f32_1, and Qwen3-0.6B has no library", { "mlc-chat-config.json": configFor("q3f32_1") }],
  ["names no quantization", { "mlc-chat-config.json": configFor(undefined) }],
  ["computes in 16 bits, which this GPU cannot", { "mlc-chat-config.json": configFor("q4f16_1") }],
  ["chat template cannot be used", { "tokenizer_config.json": jsonBytes({ chat_template: "{% if %}" }) }],
  ["library was not found", { [LISTED_LIBRARY]: undefined }],
  ["no WebAssembly file", { [LISTED_LIBRARY]: "version https://git-lfs" }],
  ["tensor-cache.json is damaged", { "tensor-cache.json": indexOf("../other/a.bin") }],
])("before any weights are fetched, it says: %s", async (message, changes) => {
  const { open, requests } = await hub(changes)
  await expect(open("Qwen3-0.6B", { hasF16: false })).rejects.toThrow(message)
  expect(requests.filter((request) => request.endsWith(".bin"))).toEqual([])
})

test.each([
  ["Qwen3-4B", undefined, "Its ids read like Qwen3-4B-q4f16_1-MLC"],
  [OWN, undefined, "needs a library"],
  [OWN, "Qwen9", "lists no model named Qwen9"],
  [OWN, "library.wasm", "or give an address"],
])("%s with the library %s is refused at once", (model, library, message) => {
  expect(() => resolveSource(model, { library })).toThrow(message)
})
