import { expect, test } from "vitest"
import { tokenizerFiles } from "../testing/real-tokenizers.ts"
import { modelTokenizer } from "./model-tokenizer.ts"

const CHATML = {
  system_template: "<|im_start|>system\n{system_message}<|im_end|>\n",
  roles: { user: "<|im_start|>user", assistant: "<|im_start|>assistant" },
  role_content_sep: "\n",
  seps: ["<|im_end|>\n"],
  stop_token_ids: [2],
}
const GEMMA = {
  system_prefix_token_ids: [2],
  roles: { user: "<start_of_turn>user", assistant: "<start_of_turn>model" },
  role_content_sep: "\n",
  seps: ["<end_of_turn>\n"],
}

test("a preset's stop id that is ordinary text in this vocabulary is no end token", () => {
  const tokenizer = modelTokenizer(...tokenizerFiles("qwen3"), { conv_template: CHATML, eos_token_id: 151643 })
  expect(tokenizer.endTokens.toSorted((a, b) => a - b)).toEqual([151643, 151645])
  expect(tokenizer.encode("#")).toEqual([2])
})

test.each([
  ["qwen3", CHATML],
  ["gemma3", GEMMA],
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
