// Kernels that TVM compiled, under real WebLLM on the software GPU. Their logits are held to the CPU back end's.
import { test as base, expect } from "@playwright/test"
import { loadCpuModel } from "../../cli/models/cpu.ts"
import { SMALL_PASS_TOKENS, smallModel, type Family } from "./compiled-models.ts"
import { openLibraryPage, OWN_WEIGHTS, serveModel, type LibraryPage } from "./library-page.ts"

/** Rounding gives a fifth of this at most, and the merge kernel's race many times as much. */
const TOLERANCE = 0.02

const test = base.extend<{ gpu: LibraryPage }>({
  async gpu({ page }, provide) {
    const gpu = await openLibraryPage(page)
    await provide(gpu)
    await gpu.close()
  },
})

async function load(gpu: LibraryPage, family: Family, bits: 4 | 32) {
  const model = await smallModel(family, bits)
  const { mirror, library } = await serveModel(model)
  const [cpu, loaded] = await Promise.all([
    loadCpuModel(model.checkpoint, { threads: 1 }),
    gpu.call("load", OWN_WEIGHTS, { library, mirror: mirror.url, contextLength: 256 }).finally(() => mirror.close()),
  ])

  /** Gives the number of tokens that the GPU had to read. */
  async function compare(context: number[]): Promise<number> {
    const [expected, { base64, read }] = await Promise.all([cpu.logits(context), gpu.call("logits", context)])
    const actual = new Float32Array(Uint8Array.from(Buffer.from(base64, "base64")).buffer)
    const error = expected.reduce((most, logit, id) => Math.max(most, Math.abs(logit - actual[id])), 0)
    expect(error, `reading ${read} of ${context.length} tokens`).toBeLessThan(TOLERANCE)
    return read
  }
  return { ...loaded, compare, requests: mirror.requests }
}

function seededTokens() {
  let seed = Number(process.env.FUZZ_SEED ?? 7) || 1
  const below = (limit: number): number => (seed = (seed * 48_271) % 2_147_483_647) % limit
  return { below, tokens: (count: number) => Array.from({ length: count }, () => 300 + below(30_000)) }
}

for (const [family, bits] of [
  ["llama", 32],
  ["qwen3", 4],
] as const) {
  test(`${family} in ${bits} bits loads with one repair and no warning, and agrees with the CPU`, async ({ gpu }) => {
    const { facts, warning, compare, requests } = await load(gpu, family, bits)
    expect(warning).toBeUndefined()
    expect(facts).toMatchObject({ repairedShaders: 1, strategy: { batches: true, rollback: true } })
    expect(requests, "each file is fetched once").toEqual([...new Set(requests)])

    const { below, tokens } = seededTokens()
    let context = tokens(12)
    expect(await compare(context)).toBe(12)
    for (let step = 0; step < 3; step++) expect(await compare((context = [...context, ...tokens(1)]))).toBe(1)
    for (let round = 0; round < 5; round++) {
      const added = tokens(2 + below(12))
      context = [...context.slice(0, -1 - below(10)), ...added]
      expect(await compare(context)).toBe(added.length)
    }
    expect(await compare(tokens(SMALL_PASS_TOKENS + 8))).toBe(SMALL_PASS_TOKENS + 8)
  })
}

test("without the repair the check sees the race, and the slower way is right past one pass", async ({ gpu }) => {
  await gpu.worker.evaluate(() => {
    const compile = Reflect.get(GPUDevice.prototype, "createShaderModule")
    GPUDevice.prototype.createShaderModule = function (shader) {
      return compile.call(this, { ...shader, code: shader.code.replace("storageBarrier();", "") })
    }
  })
  const { facts, warning, compare } = await load(gpu, "llama", 32)
  expect(warning).toContain("scores changed when a text was read in parts")
  expect(facts.strategy).toEqual({ batches: false, rollback: true })

  const { tokens } = seededTokens()
  const context = tokens(SMALL_PASS_TOKENS + 4)
  await compare(context)
  await compare([...context.slice(0, -5), ...tokens(3)])
})
