// Toy vocabularies and a model that does as it is told.
import { createTokenizer } from "../models/create-tokenizer.ts"
import type { Backend } from "../models/backend.ts"
import type { Tokenizer } from "../models/tokenizer.ts"

export const END = "<|im_end|>"
const CONTROLS = ["<|endoftext|>", "<|im_start|>", END, "<|sep|>"]

const CHAT_TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"

/** ChatML with the least that tool calls take. */
export const TOOL_TEMPLATE = `{% if tools %}<|im_start|>system
{{ tools | tojson }}<|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content }}{% for c in m.tool_calls or [] %}<call>{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}</call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

/** The 256 bytes, with their values as ids, then `words` and `CONTROLS`. It chats in ChatML and has two end tokens. */
export function toyTokenizer(words: readonly (string | number[])[] = [], template = CHAT_TEMPLATE): Tokenizer {
  let shifted = 256
  const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
  const alphabet = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(isPrintable(byte) ? byte : shifted++))
  const toByteString = (word: string | number[]) =>
    Array.from(typeof word === "string" ? new TextEncoder().encode(word) : word, (byte) => alphabet[byte]).join("")
  const tokens = [...new Set([...alphabet, ...words.map(toByteString)])]
  return createTokenizer(
    {
      model: { type: "Unigram", vocab: tokens.map((token) => [token, -1]) },
      added_tokens: CONTROLS.map((content, index) => ({ id: tokens.length + index, content, special: true })),
      pre_tokenizer: { type: "ByteLevel", add_prefix_space: false, use_regex: false },
      decoder: { type: "ByteLevel" },
    },
    { eos_token: CONTROLS[0], chat_template: template },
  )
}

/** A token by its spelling or id, several in order of preference, or tokens with their probabilities. */
export type Wish = string | number | (string | number)[] | Record<string, number>

export interface ScriptedBackend extends Backend {
  /** The context of each call so far. */
  calls: number[][]
}

/**
 * A model that wants one wish after another, or what a function makes of the context's text. A wish that is no single
 * token stands for the first token of that text. With no wish, it wants to end. Next to a wish, it prefers low ids.
 */
export function scripted(
  tokenizer: Tokenizer,
  script: Wish[] | ((text: string, ids: readonly number[]) => Wish | undefined),
  contextLength = 4096,
): ScriptedBackend {
  const calls: number[][] = []
  const idOf = (wish: string | number) =>
    typeof wish === "number" ? wish : (tokenizer.controlId(wish) ?? tokenizer.encode(wish)[0])
  return {
    tokenizer,
    contextLength,
    calls,
    async logits(context, options) {
      const next = Array.isArray(script) ? script[calls.length] : script(textOfIds(tokenizer, context), context)
      const wish = next === undefined || next === "" ? tokenizer.endTokens[0] : next
      calls.push([...context])
      options?.onSubmitted?.()
      const logits = new Float32Array(tokenizer.size).fill(-40)
      if (typeof wish === "object" && !Array.isArray(wish)) {
        for (const [token, probability] of Object.entries(wish)) logits[idOf(token)] = Math.log(probability)
      } else {
        ;[wish].flat().forEach((token, rank) => (logits[idOf(token)] = -rank))
      }
      return logits
    },
  }
}

/** A model that wants the raw prompt to grow into `target`, and then to end. */
export function wanting(tokenizer: Tokenizer, target: string, contextLength?: number): ScriptedBackend {
  const bytes = Buffer.from(target)
  return scripted(
    tokenizer,
    (_, ids) => {
      const rest = bytes.subarray(rawBytes(tokenizer, ids).length)
      const fitting = []
      for (let id = 0; id < tokenizer.size; id++) {
        const token = rawBytes(tokenizer, [id])
        if (token.length > 0 && token.equals(rest.subarray(0, token.length))) fitting.push([id, token.length])
      }
      return rest.length === 0 ? undefined : fitting.sort((a, b) => b[1] - a[1]).map(([id]) => id)
    },
    contextLength,
  )
}

/** The raw prompt, control tokens and all. */
export function textOfIds(tokenizer: Tokenizer, ids: readonly number[]): string {
  return rawBytes(tokenizer, ids).toString()
}

function rawBytes(tokenizer: Tokenizer, ids: readonly number[]): Buffer {
  return Buffer.concat(
    ids.map((id) => (tokenizer.controlName(id) ? Buffer.from(tokenizer.controlName(id)!) : tokenizer.bytes(id))),
  )
}
