import { spawnSync } from "node:child_process"
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterEach, beforeEach, expect, test, vi } from "vitest"
import { tinyModel, writeFolder } from "../../engine/models/cpu/testing/tiny-model.ts"
import { download, SILENCE_MS } from "../../engine/models/hub/download.ts"
import { startMirror, type Mirror } from "../../engine/models/testing/mirror.ts"
import { cpuDownloadSize, deleteCpuModel, diskCache, isCpuModelCached, loadCpuModel } from "./cpu.ts"
import type { CpuOptions, CpuProgress } from "./cpu.ts"

// Its embeddings alone fill more than one of the cache's parts.
const whole = tinyModel("qwen3", { dtype: "F32", config: { vocab_size: 70_000 } })
const sharded = tinyModel("llama", { shards: 2 })
const sizeOf = ({ files }: typeof whole) => Object.values(files).reduce((sum, bytes) => sum + bytes.length, 0)

let root: string
let mirror: Mirror
let options: CpuOptions

beforeEach(async () => {
  root = mkdtempSync(join(tmpdir(), "espalier-"))
  mirror = await startMirror({
    folders: {
      "tiny/whole": writeFolder(join(root, "whole"), whole.files),
      "tiny/sharded": writeFolder(join(root, "sharded"), sharded.files),
      "tiny/other": writeFolder(join(root, "other"), tinyModel("gpt2").files),
    },
  })
  options = { mirror: mirror.url, cache: diskCache(join(root, "cache")), threads: 1 }
})

afterEach(async () => {
  vi.useRealTimers()
  await mirror.close()
  rmSync(root, { recursive: true })
})

const cachedFiles = () =>
  (readdirSync(root, { recursive: true }) as string[]).filter((path) => /^cache.*\.(json|\d+)$/.test(path))

async function logitsOf(source: string, more: CpuOptions = {}) {
  const backend = await loadCpuModel(source, { ...options, ...more })
  return (await backend.logits([1, 2, 3])).filter((_, id) => id % 97 === 0)
}

test.each([
  ["whole", whole],
  ["sharded", sharded],
])("a %s model is measured, downloaded with progress, loaded offline and deleted", async (name, model) => {
  const id = `tiny/${name}`
  expect(await cpuDownloadSize(id, options)).toBe(sizeOf(model))
  expect(mirror.requests.filter((request) => /GET.*safetensors$/.test(request))).toEqual([])

  const progress: CpuProgress[] = []
  const expected = await logitsOf(join(root, name))
  expect(await logitsOf(id, { onProgress: (event) => progress.push(event) })).toEqual(expected)
  const downloads = progress.filter(({ phase }) => phase === "download")
  expect(downloads.at(0)).toMatchObject({ loaded: 0, total: sizeOf(model) })
  expect(downloads.at(-1)).toMatchObject({ loaded: sizeOf(model), total: sizeOf(model) })
  expect(progress.at(-1)).toMatchObject({ phase: "prepare", loaded: progress.at(-1)!.total })

  mirror.requests.length = 0
  expect(await logitsOf(id)).toEqual(expected)
  expect(await logitsOf(`${mirror.url}/${id}/resolve/main`)).toEqual(expected)
  expect(await cpuDownloadSize(id, options)).toBe(0)
  expect(mirror.requests).toEqual([])

  await deleteCpuModel(id, options)
  expect(await isCpuModelCached(id, options)).toBe(false)
  expect(cachedFiles()).toEqual([])
})

test.each([
  ["cut", "was cut short"],
  [500, "status 500"],
] as const)("a download that fails (%s) keeps nothing, and can be tried again", async (fault, message) => {
  mirror.fault = fault
  await expect(logitsOf("tiny/whole")).rejects.toThrow(message)
  expect(cachedFiles()).toEqual([])
  mirror.fault = undefined
  expect(await logitsOf("tiny/whole")).toEqual(await logitsOf(join(root, "whole")))
})

test("a download that keeps breaking off goes on from where it was, if the server can", async () => {
  Object.assign(mirror, { fault: "cut", ranges: true })
  expect(await logitsOf("tiny/whole")).toEqual(await logitsOf(join(root, "whole")))
  expect(mirror.requests.filter((request) => request === "GET model.safetensors").length).toBeGreaterThan(2)
})

test("a file that the server itself holds cut short is not kept", async () => {
  truncateSync(join(root, "whole", "model.safetensors"), 100_000)
  await expect(logitsOf("tiny/whole")).rejects.toThrow("model.safetensors is cut short")
  expect(cachedFiles()).toEqual([])
})

test("a cancelled download keeps nothing", async () => {
  mirror.fault = "stall"
  const cancel = new AbortController()
  const onProgress = ({ loaded }: CpuProgress) => loaded > 0 && setTimeout(() => cancel.abort())
  await expect(logitsOf("tiny/whole", { signal: cancel.signal, onProgress })).rejects.toMatchObject({ code: "aborted" })
  expect(cachedFiles()).toEqual([])
})

test("cancelling a download leaves alone one that another process is making", async () => {
  const disk = options.cache!
  const cancel = new AbortController()
  const other = { cache: diskCache(join(root, "cache")), signal: cancel.signal }
  const onProgress = ({ loaded }: CpuProgress) => loaded > 0 && cancel.abort()
  const put: typeof disk.put = async (model, entry, bytes) => {
    await disk.put(model, entry, bytes)
    if (entry !== "model.safetensors.0") return
    await logitsOf("tiny/whole", { ...other, onProgress }).catch(() => {})
  }
  expect(await logitsOf("tiny/whole", { cache: { ...disk, put } })).toEqual(await logitsOf(join(root, "whole")))
  expect([cancel.signal.aborted, await isCpuModelCached("tiny/whole", options)]).toEqual([true, true])
})

test("what a killed process had downloaded can be deleted", async () => {
  const url = `${mirror.url}/tiny/whole/resolve/main/`
  const { pid } = spawnSync(process.execPath, ["--version"])
  const killed = vi.spyOn(process, "pid", "get").mockReturnValue(pid)
  const cache = diskCache(join(root, "cache"))
  killed.mockRestore()
  await cache.put(url, "config.json.0", new Uint8Array(1))
  await deleteCpuModel("tiny/whole", options)
  expect(readdirSync(join(root, "cache"))).toEqual([])
})

test("a cache that cannot be written gives one warning, and the model loads", async () => {
  const warn = vi.fn()
  const cache = diskCache(join(root, "whole", "config.json", "cache"), warn)
  expect(await logitsOf("tiny/whole", { cache })).toEqual(await logitsOf(join(root, "whole")))
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/cannot write to .*cache \(ENOTDIR.*downloaded again/)]])
})

test("a server that falls silent is given up on", async () => {
  mirror.fault = "stall"
  const chunks = (await download(`${mirror.url}/tiny/whole/resolve/main/model.safetensors`))![Symbol.asyncIterator]()
  const sent = (whole.files["model.safetensors"].length >> 1) + 1
  for (let received = 0; received < sent;) received += (await chunks.next()).value.length
  vi.useFakeTimers({ toFake: ["setTimeout"] })
  const waiting = chunks.next()
  vi.advanceTimersByTime(SILENCE_MS)
  await expect(waiting).rejects.toThrow("sent nothing for 120 seconds")
})

const flipBit = (path: string) =>
  writeFileSync(
    path,
    readFileSync(path).map((byte, at) => (at === 99 ? byte ^ 1 : byte)),
  )

test.each([
  ["model.safetensors.1", flipBit],
  ["model.safetensors.0", rmSync],
  ["tokenizer.json.0", truncateSync],
  ["manifest.json", truncateSync],
])("a damaged %s in the cache is downloaded again", async (entry, damage) => {
  const expected = await logitsOf("tiny/whole")
  damage(
    join(
      root,
      cachedFiles().find((path) => path.endsWith(entry))!,
    ),
  )
  mirror.requests.length = 0
  expect(await logitsOf("tiny/whole")).toEqual(expected)
  expect(mirror.requests).toContain("GET model.safetensors")
  expect(await isCpuModelCached("tiny/whole", options)).toBe(true)
})

test("a model loads though the cache fills up, and none of it is kept", async () => {
  const disk = options.cache!
  const put: typeof disk.put = (model, entry, bytes) =>
    entry === "model.safetensors.1" ? Promise.reject(new Error("full")) : disk.put(model, entry, bytes)
  expect(await logitsOf("tiny/whole", { cache: { ...disk, put } })).toEqual(await logitsOf(join(root, "whole")))
  expect(cachedFiles()).toEqual([])
})

test("a model that cannot run is refused before its weights are fetched", async () => {
  await expect(logitsOf("tiny/other")).rejects.toThrow('its type is "gpt2"')
  expect(mirror.requests).not.toContain("GET model.safetensors")
})

test("an unknown name, a missing folder and a dead mirror each say so", async () => {
  await expect(logitsOf("tiny/absent")).rejects.toThrow("has no config.json")
  await expect(logitsOf(join(root, "absent"))).rejects.toThrow("There is no folder")
  await expect(logitsOf(join(root, "whole", "config.json"))).rejects.toThrow("is a file")
  const closed = await startMirror({ folders: {} })
  await closed.close()
  await expect(logitsOf("tiny/whole", { mirror: closed.url })).rejects.toThrow("Could not reach 127.0.0.1")
})

test("a cache written by version 1 still loads", async () => {
  cpSync(new URL("samples/cache-v1", import.meta.url), join(root, "cache"), { recursive: true })
  expect(await logitsOf("tiny/sample", { mirror: "http://127.0.0.1:4129" })).toEqual(
    await logitsOf(join(root, "sharded")),
  )
})
