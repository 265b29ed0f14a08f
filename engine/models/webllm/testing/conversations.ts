// The markers of the conversation templates that MLC gives WebLLM's listed models, and WebLLM's own use of them.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { runInNewContext } from "node:vm"

const turns = (user: string, assistant: string, role_content_sep: string, ...seps: string[]) => ({
  roles: { user, assistant },
  role_content_sep,
  seps,
  system_template: "{system_message}",
})
const system = (before: string, after: string) => ({ system_template: `${before}{system_message}${after}` })
/** In the tests' vocabulary, this id is `<s>`. */
export const START_ID = 256
const STARTED = { system_prefix_token_ids: [START_ID] }

const CHATML = {
  ...turns("<|im_start|>user", "<|im_start|>assistant", "\n", "<|im_end|>\n"),
  ...system("<|im_start|>system\n", "<|im_end|>\n"),
}

/** By the pattern of the listed models' names that use each. */
export const CONVERSATIONS = {
  "Qwen[23](?!\\.5-[0-9.]+B$)|Hermes|SmolLM2": CHATML,
  "^Qwen3\\.5": { ...CHATML, roles: { ...CHATML.roles, assistant: "<|im_start|>assistant\n<think>" } },
  "^DeepSeek": {
    ...turns("<｜User｜>", "<｜Assistant｜>", "", "", "<｜end▁of▁sentence｜>"),
    ...system("<｜begin▁of▁sentence｜>", ""),
  },
  "^gemma-?[23]": { ...turns("<start_of_turn>user", "<start_of_turn>model", "\n", "<end_of_turn>\n"), ...STARTED },
  "^gemma-4": {
    ...turns("<|turn>user", "<|turn>model", "\n", "<turn|>\n"),
    ...system("<|turn>system\n", "<turn|>\n"),
    ...STARTED,
  },
  "^Llama-2": {
    ...turns("<s>[INST]", "[/INST]", " ", " ", " </s>"),
    ...system("[INST] <<SYS>>\n", "\n<</SYS>>\n\n"),
    ...STARTED,
    add_role_after_system_message: false,
  },
  "^Llama-3": {
    ...turns("<|start_header_id|>user", "<|start_header_id|>assistant", "<|end_header_id|>\n\n", "<|eot_id|>"),
    ...system("<|start_header_id|>system<|end_header_id|>\n\n", "<|eot_id|>"),
    ...STARTED,
  },
  "^Ministral-3": {
    ...turns("", "", "", ""),
    ...system("[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]{function_string}"),
    ...STARTED,
    role_templates: { user: "[INST]{user_message}[/INST]", assistant: "{assistant_message}</s>" },
  },
  "^Mistral": {
    ...turns("[INST]", "[/INST]", " ", " "),
    ...system("[INST] ", ""),
    ...STARTED,
    add_role_after_system_message: false,
  },
  "^OLMo-2": {
    ...turns("<|user|>", "<|assistant|>", "\n", "<|endoftext|>\n"),
    ...system("<|system|>\n", "\n"),
    ...STARTED,
  },
  "^phi-": turns("Instruct", "Output", ": ", "\n"),
  "^Phi-": { ...turns("<|user|>", "<|assistant|>", "\n", "<|end|>\n"), ...system("<|system|>\n", ""), ...STARTED },
  "^RedPajama": turns("<human>", "<bot>", ": ", "\n"),
  "^stablelm-2": turns("<|user|>", "<|assistant|>", "\n", "<|endoftext|>", "<|endoftext|>"),
  "^TinyLlama": { ...turns("<|user|>", "<|assistant|>", "\n", "</s>"), ...system("<|system|>\n", "</s>") },
  "^WizardMath": { ...turns("Instruction", "Response", ":\n", "\n\n### ", "\n\n### "), ...STARTED },
}

const bundle = readFileSync(createRequire(import.meta.url).resolve("@mlc-ai/web-llm"), "utf8")
const declarations = [/^var (Role|MessagePlaceholders);.*?^\}\).*?$/gms, /^class Conversation \{.*?^\}/gms]
/** WebLLM does not export this class. */
const Conversation = runInNewContext(`${declarations.flatMap((one) => bundle.match(one)).join("\n")}; Conversation`)

/** The prompt that WebLLM's chat API makes of these turns. */
export function webLlmPrompt(template: object, system_message: string, messages: [role: string, text: string][]) {
  const conversation = new Conversation({ ...template, system_message, render_empty_system_message: false })
  for (const message of messages) conversation.appendMessage(...message)
  return conversation.getPromptArray().join("") as string
}
