import { Template } from "@huggingface/jinja"
import { expect, test } from "vitest"
import type { ChatRole } from "../program/messages.ts"
import { createTokenizer } from "./create-tokenizer.ts"
import { realTokenizer, tokenizerFiles } from "./testing/real-tokenizers.ts"
import type { Marker, Tokenizer } from "./tokenizer.ts"

const show = (tokenizer: Tokenizer, marker: Marker) =>
  marker.map((piece) => (typeof piece === "string" ? piece : tokenizer.controlName(piece))).join("")

/** The conversation with each turn's number as its content. */
const write = (tokenizer: Tokenizer, ...roles: ChatRole[]) =>
  roles.map((role, index) => show(tokenizer, tokenizer.chat!.between(roles[index - 1] ?? null, role)) + index).join("")

const withTemplate = (chat_template: unknown) =>
  createTokenizer(
    { model: { vocab: { "<s>": 0, "</s>": 1 } } },
    { chat_template, bos_token: "<s>", eos_token: { content: "</s>" } },
  )

test.each(["qwen3", "llama3", "gemma3"] as const)("%s's conversations are spelled as its template has them", (name) => {
  const [, config] = tokenizerFiles(name)
  const exchange: ChatRole[] = ["user", "assistant", "user"]
  for (const roles of [exchange, ["system", ...exchange] as ChatRole[]]) {
    const messages = roles.map((role, index) => ({ role, content: String(index) }))
    const prompt = new Template(config.chat_template).render({ ...config, messages, add_generation_prompt: true })
    expect(write(realTokenizer(name), ...roles, "assistant")).toBe(prompt + roles.length)
  }
})

test("turns may come in an order that the template refuses", () => {
  expect(write(realTokenizer("gemma3"), "assistant", "assistant", "system", "user")).toBe(
    "<bos><start_of_turn>model\n0<end_of_turn>\n<start_of_turn>model\n1<end_of_turn>\n<start_of_turn>user\n2\n\n3",
  )
  expect(show(realTokenizer("llama3"), realTokenizer("llama3").chat!.between("user", "system"))).toBe(
    "<|eot_id|><|start_header_id|>system<|end_header_id|>\n\n",
  )
})

test("only a reasoning model has thoughts", () => {
  const qwen = realTokenizer("qwen3")
  const [open, close] = [qwen.controlId("<think>"), qwen.controlId("</think>")]
  expect(qwen.chat!.thinking).toEqual({
    open: [open, "\n"],
    close: [close, "\n\n"],
    off: [open, "\n\n", close, "\n\n"],
    past: [],
  })
  expect(realTokenizer("llama3").chat!.thinking).toBeUndefined()
})

const TURNS = "{% for m in messages %}<s>{{ m.role }}:{{ m.content }}</s>{% endfor %}"

test("a default system turn stands in only where there is none", () => {
  const tokenizer = withTemplate(`{% if messages[0].role != 'system' %}<s>system:Be kind.</s>{% endif %}${TURNS}`)
  expect(write(tokenizer, "user", "system")).toBe("<s>system:Be kind.</s><s>user:0</s><s>system:1")
  expect(write(tokenizer, "system", "assistant")).toBe("<s>system:0</s><s>assistant:1")
})

test.each([
  ["refuses", `{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}${TURNS}`],
  ["drops", TURNS.replace("in messages", "in messages if m.role != 'system'")],
])("where the template %s a system turn, its text opens the user's", (_, template) => {
  expect(write(withTemplate(template), "system", "user", "assistant")).toBe("<s>user:0\n\n1</s><s>assistant:2")
})

test("markers may be plain text", () => {
  const tokenizer = withTemplate([
    { name: "default", template: "{% for m in messages %}{{ m.role | title }}: {{ m.content + '\n' }}{% endfor %}" },
  ])
  expect(write(tokenizer, "user", "user", "system", "assistant")).toBe("User: 0\nUser: 1\nSystem: 2\nAssistant: 3")
})

test("a broken template fails at the first role, and not before", () => {
  const tokenizer = withTemplate("{% for")
  expect(tokenizer.endTokens).toEqual([1])
  expect(() => write(tokenizer, "user")).toThrow("chat template cannot be used")
  expect(withTemplate(undefined).chat).toBeUndefined()
})
