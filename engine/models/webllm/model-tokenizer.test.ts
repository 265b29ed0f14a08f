import { describe, expect, test } from "vitest"
import { tinyModel } from "../cpu/testing/tiny-model.ts"
import { tokenizerFiles } from "../testing/real-tokenizers.ts"
import builds from "./builds.json" with { type: "json" }
import { modelTokenizer } from "./model-tokenizer.ts"
import { CONVERSATIONS, START_ID, webLlmPrompt } from "./testing/conversations.ts"

const templatesFor = (name) => Object.entries(CONVERSATIONS).filter(([pattern]) => new RegExp(pattern).test(name))
const templateFor = (name) => templatesFor(name)[0][1]

/** The 256 bytes, and a special token for each marker of the template. */
function vocabularyFor(template) {
  const markers = new Set(["<s>", ...(JSON.stringify(template).match(/<(?!<|SYS|\/SYS)[^<>]+>|\[\/?[A-Z_]+\]/g) ?? [])])
  if (markers.has("<think>")) markers.add("</think>")
  const added_tokens = [...markers].map((content, index) => ({ id: START_ID + index, content, special: true }))
  return { ...JSON.parse(Buffer.from(tinyModel().files["tokenizer.json"]).toString()), added_tokens }
}

/** The text of these turns, up to the opening of a further user turn. */
function promptOf(tokenizer, messages) {
  const between = (previous, next) =>
    tokenizer.chat
      .between(previous, next)
      .map((piece) => (typeof piece === "string" ? piece : tokenizer.controlName(piece)))
      .join("")
  return messages.map(([role, text], index) => between(messages[index - 1]?.[0] ?? null, role) + text).join("")
}

test("each listed model has one of MLC's templates in the table", () => {
  expect(Object.keys(builds).filter((name) => templatesFor(name).length !== 1)).toEqual([])
})

describe.each(Object.entries(CONVERSATIONS))("MLC's template for %s", (_, conv_template) => {
  const tokenizer = modelTokenizer(vocabularyFor(conv_template), {}, { conv_template })
  const messages = [
    ["user", "One?"],
    ["assistant", "Two."],
    ["user", "Three?"],
    ["assistant", "Four."],
  ]
  function expected(system, turns) {
    const text = (conv_template.system_prefix_token_ids ? "<s>" : "") + webLlmPrompt(conv_template, system, turns)
    // WebLLM leaves in the place for tools, doubles Llama 2's first token and opens a thought, which here `think` does.
    const meant = text.replace("{function_string}", "").replace("<s><s>", "<s>").replaceAll("<think>\n", "")
    return meant.slice(0, meant.lastIndexOf("Four.") + "Four.".length)
  }

  test("gives the turns that WebLLM's chat API does", () => {
    const start = conv_template.system_template.startsWith("<｜begin") ? "<｜begin▁of▁sentence｜>" : ""
    expect(promptOf(tokenizer, messages)).toBe(start + expected("", messages))
  })

  test("gives a system message its own markers, or else puts it in the first user turn", () => {
    const isBare = conv_template.system_template === "{system_message}"
    expect(promptOf(tokenizer, [["system", "Be brief."], ...messages])).toBe(
      isBare ? expected("", messages.with(0, ["user", "Be brief.\n\nOne?"])) : expected("Be brief.", messages),
    )
  })
})

test("Ministral 3 ends its turn with the token in its role template", () => {
  const conv_template = templateFor("Ministral-3-3B-Instruct-2512-BF16")
  const tokenizer = modelTokenizer(vocabularyFor(conv_template), {}, { conv_template })
  expect(tokenizer.endTokens).toEqual([tokenizer.controlId("</s>")])
})

test("a preset's stop id that is ordinary text in this vocabulary is no end token", () => {
  const conv_template = { ...templateFor("Qwen3-4B"), stop_token_ids: [2] }
  const tokenizer = modelTokenizer(...tokenizerFiles("qwen3"), { conv_template, eos_token_id: 151643 })
  expect(tokenizer.endTokens.toSorted((a, b) => a - b)).toEqual([151643, 151645])
  expect(tokenizer.encode("#")).toEqual([2])
})

test.each([
  ["qwen3", templateFor("Qwen3-4B")],
  ["gemma3", { ...templateFor("gemma3-1b-it"), system_prefix_token_ids: [2] }],
])("without %s's template, MLC's account of it gives the same turns", (name, conv_template) => {
  const [json, config] = tokenizerFiles(name)
  const [own, derived] = [config, { ...config, chat_template: undefined }].map((settings) => {
    const { chat } = modelTokenizer(json, settings, { conv_template })
    const turns = [
      [null, "system"],
      [null, "user"],
      ["system", "user"],
      ["user", "assistant"],
      ["assistant", "user"],
    ]
    return turns.map(([previous, next]) => chat.between(previous, next))
  })
  expect(derived).toEqual(own)
})

test("a template that cannot be used gives way to MLC's, and is refused where that has no markers", () => {
  const conv_template = templateFor("Qwen3-4B")
  const [json, broken] = [vocabularyFor(conv_template), { chat_template: "{{ raise_exception('No.') }}" }]
  expect(promptOf(modelTokenizer(json, broken, { conv_template }), [["user", "Hi"]])).toBe("<|im_start|>user\nHi")

  const plain = { conv_template: { roles: { user: "", assistant: "" }, role_content_sep: "", seps: [""] } }
  expect(() => modelTokenizer(json, broken, plain)).toThrow("chat template cannot be used")
  expect(modelTokenizer(json, {}, plain).chat).toBeUndefined()
})
