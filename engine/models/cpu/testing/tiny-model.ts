import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { BYTE_TO_UNICODE } from "../../vocabulary/vocabulary.ts"

export interface TinyModel {
  config: Record<string, any>
  tensors: Record<string, { shape: number[]; values: number[] }>
  files: Record<string, Uint8Array>
}

export interface TinyOptions {
  dtype?: "F32" | "BF16" | "F16"
  shards?: number
  config?: Record<string, unknown>
}

export const TINY_END = 257
const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role + '\n' + m.content }}<|im_end|>{{ '\n' }}{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant{{ '\n' }}{% endif %}"

/** A two-layer model with fixed pseudo-random weights, whose tokens are the 256 bytes and ChatML's two markers. */
export function tinyModel(
  family = "llama",
  { dtype = "BF16", shards = 1, config: changes }: TinyOptions = {},
): TinyModel {
  const config = {
    model_type: family,
    vocab_size: 260,
    hidden_size: 16,
    intermediate_size: 24,
    num_hidden_layers: 2,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    head_dim: family === "qwen3" ? 8 : 4,
    max_position_embeddings: 2048,
    rms_norm_eps: 1e-5,
    rope_theta: 1000,
    tie_word_embeddings: family === "qwen3",
    eos_token_id: TINY_END,
    ...changes,
  }

  let seed = 1
  const tensors: TinyModel["tensors"] = {}
  const add = (name: string, ...shape: number[]): void => {
    // Multiples of 1/64 are exact in every stored type.
    const draw = (): number => (((seed = (seed * 48271) % 2147483647) % 65) - 32) / 64 + (name.includes("norm") ? 1 : 0)
    tensors[name] = { shape, values: Array.from({ length: shape.reduce((a, b) => a * b) }, draw) }
  }
  const { hidden_size: width, head_dim: headWidth, intermediate_size: inner } = config
  add("model.embed_tokens.weight", config.vocab_size, width)
  add("model.norm.weight", width)
  if (!config.tie_word_embeddings) add("lm_head.weight", config.vocab_size, width)
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const at = `model.layers.${layer}`
    for (const name of ["q", "k", "v"]) {
      const size = headWidth * (name === "q" ? config.num_attention_heads : config.num_key_value_heads)
      add(`${at}.self_attn.${name}_proj.weight`, size, width)
      if (family === "qwen2") add(`${at}.self_attn.${name}_proj.bias`, size)
      if (family === "qwen3" && name !== "v") add(`${at}.self_attn.${name}_norm.weight`, headWidth)
    }
    add(`${at}.self_attn.o_proj.weight`, width, headWidth * config.num_attention_heads)
    for (const name of ["gate", "up"]) add(`${at}.mlp.${name}_proj.weight`, inner, width)
    add(`${at}.mlp.down_proj.weight`, width, inner)
    for (const name of ["input", "post_attention"]) add(`${at}.${name}_layernorm.weight`, width)
  }

  const files: TinyModel["files"] = {
    "config.json": jsonBytes(config),
    "tokenizer_config.json": jsonBytes({ chat_template: TEMPLATE, eos_token: "<|im_end|>" }),
    "tokenizer.json": jsonBytes({
      model: { vocab: Object.fromEntries(BYTE_TO_UNICODE.map((piece, id) => [piece, id])) },
      added_tokens: ["<|im_start|>", "<|im_end|>"].map((content, index) => ({
        id: 256 + index,
        content,
        special: true,
      })),
      decoder: { type: "ByteLevel" },
    }),
  }
  const homes = Object.keys(tensors).map((name, index) => [
    name,
    `model${shards > 1 ? index % shards : ""}.safetensors`,
  ])
  for (const file of new Set(homes.map(([, home]) => home))) {
    files[file] = safetensors(
      Object.entries(tensors).filter((_, index) => homes[index][1] === file),
      dtype,
    )
  }
  if (shards > 1) files["model.safetensors.index.json"] = jsonBytes({ weight_map: Object.fromEntries(homes) })
  return { config, tensors, files }
}

export function asFiles(files: TinyModel["files"]): File[] {
  return Object.entries(files).map(([name, bytes]) => new File([new Uint8Array(bytes)], name))
}

export function writeFolder(folder: string, files: TinyModel["files"]): string {
  mkdirSync(folder, { recursive: true })
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes)
  return folder
}

export function jsonBytes(value: unknown): Uint8Array {
  return Buffer.from(JSON.stringify(value))
}

function safetensors(tensors: [string, TinyModel["tensors"][string]][], dtype: string): Uint8Array {
  const header: Record<string, unknown> = { __metadata__: { format: "pt" } }
  let offset = 0
  const bodies = tensors.map(([name, { shape, values }]) => {
    const bits = new Uint32Array(Float32Array.from(values).buffer)
    const half = (word: number): number => word && ((word >>> 31) << 15) | (((word & 0x7fffffff) >>> 13) - (112 << 10))
    const stored = dtype === "F32" ? bits : Uint16Array.from(bits, dtype === "F16" ? half : (word) => word >>> 16)
    header[name] = { dtype, shape, data_offsets: [offset, (offset += stored.byteLength)] }
    return new Uint8Array(stored.buffer)
  })
  const text = jsonBytes(header)
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), text, ...bodies])
}
