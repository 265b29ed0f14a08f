// Whole conversations, against the model's template rendered and then encoded by Hugging Face's libraries.
import { Template } from "@huggingface/jinja"
import { Tokenizer as Reference } from "@huggingface/tokenizers"
import { describe, expect, test } from "vitest"
import { createTokenizer, gbnf, gen, select, start, think } from "../index.ts"
import { tokenizerFiles } from "../models/testing/real-tokenizers.ts"
import { scripted, textOfIds } from "../testing/scripted.ts"

const ROLES = { s: "system", u: "user", a: "assistant" }
const CONTENTS = ["Be brief.", "Is the 8:15 ferry late?", "No, it's on time 🦀", "港口", "[Thanks]", "Bye"]

/** Llama 2's vocabulary, with a template, more control tokens, and changes to its tokenizer.json. */
function variant(chat_template: string, controls: Record<string, object> = {}, changes = {}): [any, any] {
  const [json, config] = tokenizerFiles("llama2")
  const added = Object.entries(controls).map(([content, flags], index) => ({
    id: 32_000 + index,
    content,
    special: true,
    normalized: false,
    ...flags,
  }))
  return [
    { ...json, added_tokens: [...json.added_tokens, ...added], ...changes },
    { ...config, chat_template },
  ]
}

const metaspace = (prepend_scheme: string) => ({
  normalizer: null,
  pre_tokenizer: { type: "Metaspace", replacement: "▁", prepend_scheme, split: false },
})
const each = (body: string) => `{% for m in messages %}${body}{% endfor %}`
const named = (names: string, flags = {}) => Object.fromEntries(names.split(" ").map((name) => [name, flags]))

const INSTRUCTIONS = each(
  "{% if m.role == 'system' %}<s>[INST] <<SYS>>\n{{ m.content }}\n<</SYS>>{{ '\n\n' }}{% elif m.role == 'user' %}" +
    "{% if loop.first or messages[loop.index0 - 1].role != 'system' %}<s>[INST] {% endif %}{{ m.content }} [/INST]" +
    "{% else %} {{ m.content }} </s>{% endif %}",
).replaceAll(/ (?=\{%)|(?<=%\}) /g, "{{ ' ' }}")
const TAGGED = each("<|{{ m.role }}|>\n{{ m.content }}<|end|>{{ '\n' }}")
const TAGS = "<|system|> <|user|> <|assistant|> <|end|>"
const DEFAULT_SYSTEM =
  "{{ bos_token }}{% if messages[0].role != 'system' %}[SYSTEM]Work in [THINK]drafts[/THINK].[/SYSTEM]{% endif %}" +
  each(
    "{% if m.role == 'system' %}[SYSTEM]{{ m.content }}[/SYSTEM]{% elif m.role == 'user' %}[INST]{{ m.content }}[/INST]{% else %}{{ m.content }}</s>{% endif %}",
  )
const BRACKETS = named("[SYSTEM] [/SYSTEM] [INST] [/INST] [THINK] [/THINK]")

const USUAL = ["u", "ua", "sua", "uaua", "suauau"]
const ANY_ORDER = [...USUAL, "uasua", "usa", "ssu", "uua", "aua", "uaau"]

const FORMATS: [string, () => [any, any], string[]][] = [
  ["Qwen3", () => tokenizerFiles("qwen3"), ANY_ORDER],
  ["Llama 3", () => tokenizerFiles("llama3"), ANY_ORDER],
  ["a prefix space after each control token, as in Llama 2", () => variant(INSTRUCTIONS), USUAL],
  ["rstrip, as in Phi-3", () => variant(TAGGED, named(TAGS, { rstrip: true })), ANY_ORDER],
  [
    "lstrip",
    () => variant(TAGGED, { ...named(TAGS, { lstrip: true }), "<|end|>": {} }, metaspace("always")),
    ANY_ORDER,
  ],
  [
    "role names that are plain text, as in Zephyr",
    () => variant(TAGGED.replace("<|end|>", "</s>"), {}, metaspace("first")),
    USUAL,
  ],
  [
    "a default system prompt, as in Ministral 3",
    () => variant(DEFAULT_SYSTEM, BRACKETS, metaspace("first")),
    ANY_ORDER,
  ],
]

test.each(FORMATS)("%s", async (_, files, orders) => {
  const [json, config] = files()
  const [reference, template] = [new Reference(json, config), new Template(config.chat_template)]
  const model = start(scripted(createTokenizer(json, config), []))
  for (const order of orders) {
    // One more turn closes the last, so that all the others are history.
    const messages = Array.from(order).map((role, index) => ({ role: ROLES[role], content: CONTENTS[index] }))
    messages.push(...(order.endsWith("a") ? [{ role: "user", content: "And" }] : []), {
      role: "assistant",
      content: "Well",
    })
    const rendered = template.render({ ...config, messages, add_generation_prompt: false })
    const { ids } = reference.encode(rendered.slice(0, rendered.lastIndexOf("Well") + 4), { add_special_tokens: false })

    const atOnce = await messages.reduce((lm: any, { role, content }) => lm[role](content), model)
    const stepwise = await messages.reduce((lm: any, { role, content }) => lm[role]().add(content), model)
    for (const lm of [atOnce, stepwise]) {
      expect(
        lm.tokens.map(({ id }) => id),
        order,
      ).toEqual(ids)
      expect(lm.tokens.map(({ text }) => text).join("")).toBe(messages.map(({ content }) => content).join(""))
    }
  }
})

test("a plain completion gets the tokenizer's prefix space", async () => {
  const files = tokenizerFiles("llama2")
  const lm = await start(scripted(createTokenizer(...files), []))
    .add("Ferry")
    .add(" times")
  expect([lm.text, lm.tokens.map(({ id }) => id)]).toEqual([
    "Ferry times",
    new Reference(...files).encode("Ferry times").ids,
  ])
})

describe("thoughts", () => {
  test("a model whose markers are [THINK] thinks only when asked to", async () => {
    const tokenizer = createTokenizer(...variant(DEFAULT_SYSTEM, BRACKETS, metaspace("first")))
    const asked = (...wishes) => start(scripted(tokenizer, wishes)).system("S").user("Hi")
    const answer = (lm) =>
      textOfIds(
        tokenizer,
        lm.tokens.map(({ id }) => id),
      ).split("[/INST]")[1]
    const lm = await asked("Well", "[/THINK]").assistant(think({ name: "t" }), "Ho")
    expect([answer(lm), lm.get("t")]).toEqual(["[THINK]Well[/THINK]Ho", "Well"])
    expect(answer(await asked().assistant("Ho"))).toBe("Ho")
  })

  test("a grammar that spells out its own thought gets no empty one before it", async () => {
    const tokenizer = createTokenizer(...tokenizerFiles("qwen3"))
    const lm = await start(scripted(tokenizer, ["Well", "</think>"]))
      .user("Hi")
      .assistant(gbnf('root ::= thought "Ho"\nthought ::= <think> !</think>* </think>'))
    const ids = lm.tokens.map(({ id }) => id!)
    expect(textOfIds(tokenizer, ids).split("assistant\n")[1]).toBe("<think>Well</think>Ho")
  })

  test("explain shows the model its thought as it was, less each part", async () => {
    const tokenizer = createTokenizer(...tokenizerFiles("qwen3"))
    const model = scripted(tokenizer, (text) => (text.endsWith("Well") ? "</think>" : ["Well", "yes", "\n"]))
    const lm = await start(model)
      .user("Hi")
      .assistant(think(), select(["yes", "no"], { name: "a" }))
    const [asked] = model.calls.splice(0).slice(-1)
    const effects = await lm.explain("a")
    expect(effects.map(({ text }) => text)).toEqual(["Hi", "Well"])
    const without = (word: string) => asked.filter((id) => id !== tokenizer.encode(word)[0])
    expect(model.calls.slice(0, 2)).toEqual([asked, without("Well")])
  })

  test("a turn that the model wrote keeps its empty thought and its trace", async () => {
    const tokenizer = createTokenizer(...tokenizerFiles("qwen3"))
    const answered = await start(scripted(tokenizer, ["Ho"]))
      .user("Hi")
      .assistant(gen())
    expect((await answered.user("And")).tokens.slice(0, answered.tokenCount)).toEqual(answered.tokens)
  })
})
