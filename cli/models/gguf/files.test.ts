// Finding, fetching and checking a file, none of which needs llama.cpp.
import { createHash } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { basename, join } from "node:path"
import { expect, onTestFinished, test, vi } from "vitest"
import { writeGguf } from "../../../engine/models/testing/gguf.ts"
import { listenOnLoopback } from "../../../engine/testing/loopback.ts"
import { espalier, scratchFile, scratchFolder } from "../../testing/command.ts"
import { loadCpuModel } from "../cpu.ts"
import { readHeader } from "./header.ts"
import { fetchGguf } from "./hub.ts"
import { loadGguf } from "./index.ts"

const metadata = { "general.architecture": "llama", "tokenizer.ggml.tokens": ["a", "é"], count: 7, flag: true }
const tensor = { shape: [8], values: new Float32Array(8) }
const write = (name, entries: object = metadata) =>
  writeGguf(join(scratchFolder(), name), { metadata: { ...entries }, tensors: { first: tensor, last: tensor } })

test("a header is read, and refused by name wherever it is cut", async () => {
  const path = await write("whole.gguf")
  expect(Object.fromEntries(readHeader(path))).toEqual(metadata)
  const bytes = readFileSync(path)
  for (let length = 0; length < bytes.length - 64; length += 3) {
    expect(() => readHeader(scratchFile(bytes.subarray(0, length), "cut.gguf"))).toThrow(
      /cut\.gguf is (cut short|not a GGUF)/,
    )
  }
})

test("what is no language model is refused by name", async () => {
  const refusals = [
    [scratchFile("<!doctype html>", "page.gguf"), "page.gguf is not a GGUF file"],
    [scratchFile("version https://git-lfs.github.com/spec/v1", "pointer.gguf"), "pointer.gguf is a Git LFS pointer"],
    [join(scratchFolder(), "absent.gguf"), "There is no file"],
    ["http://127.0.0.1/a.gguf", "is an address"],
    [await write("part-00001-of-00002.gguf"), "part-00002-of-00002.gguf"],
    [await write("mmproj.gguf", { "general.architecture": "clip" }), "mmproj.gguf has no vocabulary"],
    [await write("bert.gguf", { ...metadata, "tokenizer.ggml.model": "bert" }), "does not continue text"],
  ]
  for (const [path, words] of refusals) await expect(loadGguf(path)).rejects.toThrow(words)
})

test("without node-llama-cpp, the command says how to install it", async ({ skip }) => {
  skip(readdirSync("node_modules").includes("node-llama-cpp"))
  const { code, stderr } = await espalier([
    "run",
    scratchFile("model.add(gen())"),
    "--model",
    await write("sha256-0123"),
  ])
  expect(code).not.toBe(0)
  expect(stderr).toContain("npm install --ignore-scripts node-llama-cpp@3.22")
})

/** A gated repository, whose files the hub hands over to a second host. Each file holds its own path. */
async function startHub(paths: string[]) {
  vi.stubEnv("XDG_CACHE_HOME", scratchFolder())
  const seen = { hub: [], store: [], damage: "" }
  const store = await listenOnLoopback(({ url, headers }, response) => {
    seen.store.push(headers.authorization)
    response.end(url.slice(1) + seen.damage)
  })
  const hub = await listenOnLoopback(({ url, headers }, response) => {
    seen.hub.push(url)
    const listed = (path) => ({
      path,
      size: path.length,
      lfs: { oid: createHash("sha256").update(path).digest("hex") },
    })
    if (url === "/api/models/o/m/tree/main?recursive=true") response.end(JSON.stringify(paths.map(listed)))
    else if (headers.authorization !== "Bearer hf_right") response.writeHead(headers.authorization ? 403 : 401).end()
    else response.writeHead(302, { location: store.url + url.replace("/o/m/resolve/main", "") }).end()
  })
  onTestFinished(async () => {
    vi.unstubAllEnvs()
    await Promise.all([hub.close(), store.close()])
  })
  return { seen, access: { mirror: hub.url, token: "hf_right\n" } }
}

test("a name finds its quantization or its parts, is fetched once, and the token goes to the hub alone", async () => {
  const parts = ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]
  const { seen, access } = await startHub(["mmproj-Q8_0.gguf", "m-UD-Q4_K_M.gguf", "m.q4_k_m.gguf", ...parts])
  expect(readFileSync(await fetchGguf("o/m:Q4_K_M", access), "utf8")).toBe("m.q4_k_m.gguf")
  const first = await fetchGguf("o/m:q8_0", access)
  expect(readdirSync(join(first, ".."))).toEqual(parts.map((part) => basename(part)))
  expect(seen.store).toEqual([undefined, undefined, undefined])

  seen.hub.length = 0
  await fetchGguf("o/m:Q8_0", access)
  expect(seen.hub).toEqual([])
  await expect(fetchGguf("o/m:Q4_K", access)).rejects.toThrow("has no Q4_K. It has Q4_K_M, Q8_0")
})

test("a refusal or a damaged download says so, and leaves nothing", async () => {
  const { seen, access } = await startHub(["m-Q8_0.gguf"])
  await expect(fetchGguf("o/m:Q8_0", { ...access, token: "" })).rejects.toThrow(
    /refused, with status 401.*needs HF_TOKEN/,
  )
  await expect(fetchGguf("o/m:Q8_0", { ...access, token: "hf_wrong" })).rejects.toThrow("accepted the model's terms")
  seen.damage = "!"
  await expect(fetchGguf("o/m:Q8_0", access)).rejects.toThrow("arrived damaged")
  seen.damage = ""
  expect(readFileSync(await fetchGguf("o/m:Q8_0", access), "utf8")).toBe("m-Q8_0.gguf")
})

test("safetensors models get the token too, unless they are at another address", async () => {
  const { access } = await startHub([])
  await expect(loadCpuModel("o/m", { ...access, token: "" })).rejects.toThrow(/config\.json was refused.*HF_TOKEN/)
  await expect(loadCpuModel("o/m", access)).rejects.toThrow("config.json is damaged")
  const elsewhere = { ...access, mirror: `${access.mirror}/another` }
  await expect(loadCpuModel(`${access.mirror}/o/m/resolve/main`, elsewhere)).rejects.toThrow("status 401")
})
