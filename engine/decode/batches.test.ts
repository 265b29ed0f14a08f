import fc from "fast-check"
import { expect, test, vi } from "vitest"
import { createTokenizer, gen, start } from "../index.ts"
import { toSequence } from "../grammar/index.ts"
import { tokenizerFiles } from "../models/testing/real-tokenizers.ts"
import { contextFor, contextOf, EMPTY, fold } from "../program/fold.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { MAX_PASSES } from "./job-queue.ts"
import { localRunner } from "./local-runner.ts"

/** How many tokens a back end with one KV cache prefills for these contexts. */
const prefilled = (calls: number[][]) =>
  calls.reduce((sum, ids, call) => {
    const differing = ids.findIndex((id, at) => id !== calls[call - 1]?.[at])
    return sum + (differing < 0 ? 0 : ids.length - differing)
  }, 0)

test.each([2, 17, 60])("%i rows at once prefill what a loop over them does", async (count) => {
  async function row(model, index) {
    let lm = await model.user(`${index} ${"review ".repeat(20)}`).assistant(gen({ maxTokens: 2 }))
    await lm.rank(["a", "b"])
    lm = await lm.user("Why?").assistant(gen({ maxTokens: 2 }))
    return lm.user("Sure?").assistant(gen({ maxTokens: 2 }))
  }
  const [looped, together] = [0, 1].map(() => scripted(toyTokenizer(), () => "a"))
  for (let index = 0; index < count; index++) await row(start(looped), index)
  await Promise.all(Array.from({ length: count }, (_, index) => row(start(together), index)))
  expect(prefilled(together.calls)).toBe(prefilled(looped.calls))
})

test("an endless program lets another take its turn", async () => {
  const model = start(scripted(toyTokenizer(), () => "a"))
  const other = { isDone: false }
  async function endless() {
    let steps = 0
    for (; !other.isDone; steps++) await model.add(gen({ maxTokens: 1 }))
    return steps
  }
  const [steps] = await Promise.all([endless(), model.add(gen({ maxTokens: 1 })).then(() => (other.isDone = true))])
  expect(steps).toBeLessThan(MAX_PASSES + 5)
})

test.each(["qwen3", "llama2"] as const)(
  "on %s, text added in pieces from abridged contexts gets the ids of the whole",
  async (name) => {
    const [json, config] = tokenizerFiles(name)
    const chat_template = "{% for m in messages %}<s>{{ m.role }}: {{ m.content }}{% endfor %}"
    const runner = localRunner(scripted(createTokenizer(json, { chat_template, ...config }), [], 1e6))
    const word = fc.constantFrom(" the", "ferry", "\n", " ", "    ", "1234567", "港口", "🦀", "====", "'s", ".\n", "é")
    const piece = fc.tuple(word, fc.constantFrom(1, 1, 2, 70)).map(([text, count]) => text.repeat(count))
    async function write(turns: string[][], build) {
      let snapshot = EMPTY
      let longest = 0
      for (const [turn, pieces] of turns.entries()) {
        for (const [index, text] of pieces.entries()) {
          const role = index > 0 ? undefined : turn % 2 ? ("assistant" as const) : ("user" as const)
          const request = { role, grammar: toSequence([text]) }
          const context = build(snapshot, request)
          if (!role && context.omitted !== undefined) longest = Math.max(longest, context.ids.length)
          snapshot = fold(snapshot, await runner.append({ ...request, context }))
        }
      }
      expect(longest).toBeLessThanOrEqual(128)
      return contextOf(snapshot)
    }
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.array(piece, { minLength: 1, maxLength: 20, size: "max" }), { minLength: 3, maxLength: 4 }),
        async (turns) => {
          const whole = turns.map((pieces) => [pieces.join("")])
          expect(await write(turns, contextFor)).toEqual(await write(whole, contextOf))
        },
      ),
      { numRuns: 25 },
    )
  },
)

test("an abridged context still counts against the model's length", async () => {
  const context = { turns: [{ role: null, content: "a" }], ids: [97], loose: [], omitted: 99 }
  const appended = localRunner(scripted(toyTokenizer(), [], 100)).append({ context, grammar: toSequence(["b"]) })
  await expect(appended).rejects.toThrow("at least 101 tokens")
})

test("start names an option that it does not have", () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {})
  start(scripted(toyTokenizer(), []), { signal: undefined, onToken() {} } as never)
  expect(warn.mock.calls).toEqual([[expect.stringContaining('"onToken"')]])
  warn.mockRestore()
})
