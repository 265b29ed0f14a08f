import Ajv from "ajv/dist/2020.js"
import fc from "fast-check"
import { expect, test } from "vitest"
import { gbnf, gen, json, recursive, regex, repeat, select, sequence, special, start } from "../index.ts"
import { listBytes } from "../matcher/byte-set.ts"
import { compile } from "../matcher/parser/compile.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { randomGrammar, slowMatch } from "../matcher/testing/slow-grammar.ts"
import { toyTokenizer, wanting } from "../testing/scripted.ts"
import { whimsicalModel } from "../testing/whimsical.ts"

const tokenizer = toyTokenizer([])
const LIKED = [0x61, 0x62, 0x2e, 0xa8, 0xa9, 0xc3]

/** The model writes a byte a token of `wish`, until the span has had `maxTokens`. */
const cut = (grammar, wish, maxTokens) =>
  start(wanting(tokenizer, wish)).add(sequence(grammar, { name: "all", maxTokens, onLimit: "close" }))

/** The bytes in a shortest completion, by a breadth-first search. */
function slowDistance(grammar, text) {
  let parses = [
    Buffer.from(text).reduce((parse, byte) => parse.read(byte), Parse.of(compile(grammar.node, () => true))),
  ]
  for (let length = 0; ; length++) {
    if (parses.some((parse) => parse.accepted())) return length
    parses = parses.flatMap((parse) => listBytes(parse.nextBytes()).map((byte) => parse.read(byte)))
    fc.pre(parses.length < 2000)
  }
}

test("a span that closes at its budget is in its grammar, and no completion is shorter", () =>
  fc.assert(
    fc.asyncProperty(randomGrammar({ recursion: true }), fc.nat(4), fc.nat(), async (part, maxTokens, seed) => {
      const model = whimsicalModel({ ...tokenizer, endTokens: [] }, LIKED, seed)
      const lm = await start(model).add(sequence(part, { maxTokens, onLimit: "close" }))
      expect(slowMatch(sequence(part).node, [...Buffer.from(lm.text)]).whole).toBe(true)
      const chosen = lm.tokens.slice(0, lm.tokens.findLastIndex(({ draw }) => draw !== undefined) + 1)
      fc.pre(!chosen.at(-1)?.bytes)
      const written = chosen.map(({ text }) => text).join("")
      expect(Buffer.byteLength(lm.text.slice(written.length)), lm.text).toBe(slowDistance(sequence(part), written))
    }),
  ))

test("JSON is valid at every budget, and its capture is parsed", async () => {
  const item = {
    type: "object",
    properties: { id: { type: "string", format: "uuid" }, note: { type: "string" }, count: { minimum: 100 } },
    required: ["id", "count"],
  }
  const schema = { type: "array", items: item, minItems: 2 }
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema)
  const wish = '[{"note": "a \\"é\\" \\u00e9 😀", "count": 1234, "id": "123e4567-e89b-12d3-a456-426614174000"}, {'
  for (let maxTokens = 0; maxTokens < 70; maxTokens += 3) {
    const grammar = json(schema, { name: "list", keyOrder: "any", maxTokens, onLimit: "close" })
    const lm = await start(wanting(tokenizer, wish)).add(grammar, gen({ maxTokens: 0 }), "!")
    expect(validate(lm.get("list")), lm.text).toBe(true)
    expect([lm.info("list").finish, lm.text.at(-1)]).toEqual(["length", "!"])
  }
})

test("HTML closes its open tags, and what was being written ends for its length", async () => {
  const element = recursive((self) =>
    select(
      ["b", "section"].map((tag) =>
        sequence(`<${tag}>`, gen({ stop: "<", name: "text", listAppend: true }), repeat(self), `</${tag}>`),
      ),
    ),
  )
  const lm = await start(wanting(tokenizer, "<section>")).add(sequence(element, { maxTokens: 1, onLimit: "close" }))
  expect(lm.text).toBe("<section></section>")
  const inner = await cut(sequence("<p>", gen({ stop: "<", name: "text" }), "</p>"), "<p>tide tables", 4)
  expect([inner.text, inner.get("text"), inner.info("text").finish]).toEqual(["<p>tide</p>", "tide", "length"])
})

test("named rules close their brackets", async () => {
  const sum = gbnf('root ::= term ("+" term)*\nterm ::= [0-9] | "(" root ")"')
  expect((await cut(sum, "((1+(2+3)))", 4)).text).toBe("((1+0))")
})

test("a suffix is written, or finished", async () => {
  for (const [maxTokens, text] of [
    [2, "ti"],
    [6, "tide"],
  ]) {
    const lm = await start(wanting(tokenizer, "tide</p>")).add(
      gen({ name: "p", suffix: "</p>", maxTokens, onLimit: "close" }),
    )
    expect([lm.text, lm.get("p"), lm.info("p").finish]).toEqual([`${text}</p>`, text, "length"])
  }
})

test("the completion is forced text, which may hold special tokens and wide characters", async () => {
  const lm = await cut(sequence(regex(/[a-c]{2}[一-龥]{2}/), select([special("<|sep|>"), "end"])), "cc", 1)
  expect(lm.tokens.map(({ origin }) => origin)).toEqual(["generated", ...Array(8).fill("forced")])
  expect(lm.get("all")).toContain("ca一一")
})

test("inner spans inherit onLimit, and may set it back", async () => {
  const pin = (options) => sequence(regex(/\d{4}/, { maxTokens: 2, ...options }), regex(/[xy]/))
  expect((await cut(pin({}), "1200y", 100)).text).toBe("1200y")
  await expect(cut(pin({ onLimit: "throw" }), "1200y", 100)).rejects.toMatchObject({ code: "max-tokens" })
  await expect(cut(regex(/[éè]{2}/, { maxTokens: 1, onLimit: "throw" }), "éé", 100)).rejects.toThrow("unfinished")
  expect(() => regex(/a/, { onLimit: "cut" })).toThrow('"throw" or "close"')
})
