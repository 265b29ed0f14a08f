import fc from "fast-check"
import { expect, test } from "vitest"
import { localRunner } from "../decode/local-runner.ts"
import { gen, select } from "../index.ts"
import { emptyState, type State } from "./index.ts"
import { scripted, toyTokenizer, wanting, type ScriptedBackend } from "../testing/scripted.ts"
import { HELD_CHARACTERS, TextStream, type StreamEvent } from "./text-stream.ts"

const tokenizer = toyTokenizer(["le", "leaves", "ab", "ba", "b.", "aa"])

async function piecesOf(
  backend: ScriptedBackend,
  program: (model: State) => PromiseLike<unknown>,
  pieces: StreamEvent[] = [],
) {
  await program(
    emptyState({ runner: localRunner(backend), onEvent: new TextStream((piece) => pieces.push(piece)).hear }),
  )
  return pieces
}

const show = (pieces: StreamEvent[]) =>
  pieces.map((piece) => (piece.type === "text" ? piece.text : `<${Object.values(piece).join(" ")}>`)).join("")

test("whatever is healed or stopped, the pieces add up to the state's text", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", ".", "é"), minLength: 1, maxLength: 40 })
  await fc.assert(
    fc.asyncProperty(text, text, text, async (given, wanted, more) => {
      let state!: State
      const pieces = await piecesOf(wanting(tokenizer, given + wanted + more), async (model) => {
        state = await model
          .add(given)
          .add(gen({ stop: "b.a" }))
          .add(more, select(["ab", "ba"]))
      })
      expect(show(pieces)).toBe(state.text)
    }),
  )
})

test("text is sent while the model still writes", async () => {
  const pieces: StreamEvent[] = []
  let sentBeforeLast = ""
  const backend = scripted(tokenizer, () => ((sentBeforeLast = show(pieces)), "x"))
  await piecesOf(backend, (model) => model.add("Go: ", gen({ maxTokens: HELD_CHARACTERS + 4 })), pieces)
  expect(sentBeforeLast).toMatch(/^Go: x+$/)
})

test("a stop too long to hold back is taken back", async () => {
  const stop = "#".repeat(2 * HELD_CHARACTERS)
  const pieces = await piecesOf(wanting(tokenizer, `Go: on${stop}`), (model) => model.add("Go: ", gen({ stop })))
  expect(show(pieces)).toMatch(/^Go: on(#+)<retract \1>$/)
})

test("concurrent forks come one after another, each saying where it starts", async () => {
  const pieces = await piecesOf(scripted(tokenizer, []), async (model) => {
    const asked = await model.user("Well?").assistant("So")
    await Promise.all([asked.add(" yes"), asked.add(" no")])
  })
  expect(show(pieces)).toBe("<role user>Well?<role assistant>So yes<fork Well?So><role assistant> no")
})

test("a silent block is folded", async () => {
  const pieces = await piecesOf(scripted(tokenizer, []), (model) =>
    model
      .add("a ")
      .block({ name: "aside", silent: true }, (lm) => lm.add("secret").add(" too"))
      .add(" b"),
  )
  expect(show(pieces)).toBe("a <folded aside> b")
})
