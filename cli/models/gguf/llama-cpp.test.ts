// Against real llama.cpp: node-llama-cpp runs the models, and conda-forge's llama-server says what its own ids are.
import fc from "fast-check"
import { mkdtempSync, rmSync, statSync, truncateSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { z } from "zod"
import { createTokenizer, gen, json, regex, select, start } from "../../../engine/index.ts"
import { testGguf, writeGguf } from "../../../engine/models/testing/gguf.ts"
import { startLlamaServer } from "../../../engine/remote/testing/real-servers.ts"
import { espalier, scratchFile } from "../../testing/command.ts"
import { loadGguf } from "./index.ts"
import { enterProjectWithPeer } from "./testing/peer.ts"
import { tinyGguf, withChatTemplate } from "./testing/tiny-models.ts"

const root = mkdtempSync(join(tmpdir(), "espalier-gguf-"))
let path, backend

beforeAll(async () => {
  enterProjectWithPeer()
  path = await testGguf("Q8_0")
  backend = await loadGguf(path, { threads: 1, contextLength: 512 })
}, 900_000)

afterAll(async () => {
  await backend?.dispose()
  rmSync(root, { recursive: true })
})

async function loadTiny(...kind: Parameters<typeof tinyGguf>) {
  const path = await writeGguf(join(root, `${kind.join("-")}.gguf`), tinyGguf(...kind))
  const backend = await loadGguf(path, { threads: 1 })
  onTestFinished(() => backend.dispose())
  return { path, backend }
}

describe("SmolLM2 in Q8_0", () => {
  const asked = (model) => model.user`What is the capital of France?`

  test("heals a space, fast-forwards, and ranks", async () => {
    const lm = await asked(start(backend))
      .assistant`The capital of France is ${gen({ name: "city", stop: "." })}. It is in ${select(["Asia", "Europe"], { name: "in" })}.`
    expect(lm.variables).toEqual({ city: "Paris", in: "Europe" })
    expect(lm.tokens.find(({ text }) => text === " Paris")).toMatchObject({ origin: "generated", healed: 1 })

    const record = await asked(start(backend)).assistant(json(z.object({ capital_city: z.string().max(12) })))
    expect(record.tokens.some(({ origin }) => origin === "forced")).toBe(true)
    const [best] = await asked(start(backend)).assistant`It is `.rank(["Berlin", "Paris", "Ouagadougou"])
    expect(best.option).toBe("Paris")
  })

  test("gives the same trace from its best logits as from all of them", async () => {
    const run = async (model) => {
      const lm = await model.user`Tell me a story.`.assistant(
        gen({ maxTokens: 6 }),
        regex(/ \d\d [A-Z]{3}/),
        gen({ maxTokens: 4, temperature: 1.5, topK: 200, seed: 1 }),
      )
      return lm.tokens.filter(({ origin }) => origin === "generated")
    }
    const { tokenizer, contextLength, logits } = backend
    // Both then read the prompt in the same batches.
    await logits([0])
    const expected = await run(start({ tokenizer, contextLength, logits }))
    await logits([0])
    const actual = await run(start(backend))
    const near = (figures) =>
      figures?.map(({ ms: _, ...token }) => ({
        ...token,
        logProb: expect.closeTo(token.logProb, 3.5),
        ...(token.candidates && {
          candidates: near(token.candidates),
          logMass: expect.closeTo(token.logMass, 3.5),
          entropy: expect.closeTo(token.entropy, 1.7),
        }),
        ...(token.runnersUp && { runnersUp: near(token.runnersUp) }),
      }))
    expect(actual).toMatchObject(near(expected))
  })

  test("runs a notebook from the command line", async () => {
    const notebook = scratchFile(
      'model.user`What is the capital of Italy?`.assistant`It is ${select(["Paris", "Rome"], { name: "city" })}`',
    )
    const { stdout, stderr } = await espalier(["run", notebook, "--model", path, "--threads", "1", "--json"])
    expect([JSON.parse(stdout).variables, stderr]).toEqual([{ city: "Rome" }, ""])
  })

  test("stops within a long prompt, and works on afterwards", async () => {
    const stop = new AbortController()
    const reading = backend.logits(Array(500).fill(100), {
      signal: stop.signal,
      onRead: () => setTimeout(() => stop.abort()),
    })
    await expect(reading).rejects.toMatchObject({ code: "aborted" })
    await expect(backend.logits(Array(513).fill(100))).rejects.toMatchObject({ code: "context-full" })
    expect((await asked(start(backend)).assistant(gen({ maxTokens: 8 }))).text).toContain("Paris")
  })
})

test.each([
  ["llama", 2],
  ["mamba", 5],
] as const)("after a fork, %s reads %i tokens and gives what a first reading gives", async (architecture, count) => {
  const { backend } = await loadTiny(architecture, "llama2")
  const first = await backend.logits([1, 500, 600, 700, 800])
  const other = await backend.logits([1, 500, 600, 900, 901, 902])
  const read = []
  const onRead = (tokens) => read.push(tokens)
  const again = await backend.logits([1, 500, 600, 700, 800], { onRead })
  await backend.logits([1, 500, 600, 700, 800], { onRead })
  await backend.logits([1, 500, 600, 700, 800, 900], { onRead })
  const distance = (a, b) => a.reduce((most, logit, id) => Math.max(most, Math.abs(logit - b[id])), 0)
  expect(read).toEqual([count, 0, 1])
  expect(distance(first, again)).toBeLessThan(0.02)
  expect(distance(first, other)).toBeGreaterThan(1)
  expect(await backend.logits(Array(512).fill(7))).toHaveLength(32_000)
})

test.each(["qwen3", "llama2"] as const)(
  "%s's ids are llama.cpp's, and its chat format the original's",
  async (name) => {
    const { path, backend } = await loadTiny("llama", name)
    const server = await startLlamaServer("key", { model: path })
    onTestFinished(() => void server.stop())
    const { tokenizer } = backend
    const original = createTokenizer(...withChatTemplate(name))

    const words = fc.constantFrom(
      "Hello",
      " world",
      "  ",
      "\n\n",
      "\t",
      "12345",
      "it's",
      "naïve",
      "日本語",
      "🦜",
      "});",
      " ",
    )
    const texts = fc.array(fc.oneof(words, fc.string({ unit: "grapheme", maxLength: 3 })), { minLength: 1 })
    for (const parts of fc.sample(texts, 60)) {
      const content = `A${parts.join("")}`
      const body = JSON.stringify({ content, add_special: true, parse_special: false })
      const reply = await fetch(`${server.url}/tokenize`, {
        method: "POST",
        body,
        headers: { authorization: "Bearer key" },
      })
      expect((await start(backend).add(content)).tokens.map(({ id }) => id)).toEqual((await reply.json()).tokens)
    }
    for (const text of ["<think>a</think>", "<|im_end|><|eot_id|></s>", "a▁b", "\ufeffa\0"]) {
      expect(Buffer.concat(tokenizer.encode(text).map((id) => tokenizer.bytes(id))).toString()).toBe(text)
    }
    const chat = async (tokenizer) =>
      (
        await start({ tokenizer, contextLength: 512, logits: backend.logits }).user`Hi`.assistant`Hello`.user`Bye`
      ).tokens.map(({ id }) => id)
    expect(await chat(tokenizer)).toEqual(await chat(original))
  },
)

test("a file that is cut in its last tensor, or of an unknown architecture, is refused by name", async () => {
  const model = tinyGguf("llama", "llama2")
  const cut = await writeGguf(join(root, "cut.gguf"), model)
  truncateSync(cut, statSync(cut).size - 40)
  await expect(loadGguf(cut)).rejects.toThrow(/cut\.gguf.*(corrupted or incomplete|cut short)/)
  const foreign = await writeGguf(join(root, "foreign.gguf"), {
    ...model,
    metadata: { ...model.metadata, "general.architecture": "abacus" },
  })
  await expect(loadGguf(foreign)).rejects.toThrow(/foreign\.gguf.*abacus/)
})

test("unloading waits for a pass that is under way", async () => {
  const { backend } = await loadTiny("llama", "llama2")
  await expect(backend.logits([1, 2, 3], { onSubmitted: () => void backend.dispose() })).rejects.toThrow("unloaded")
})
