// Converts a Llama model with SmolLM's tokenizer to GGUF, so that the tests need neither Python nor PyTorch.
import { readFile, writeFile } from "node:fs/promises"
import { join } from "node:path"

const NAMES = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
  "model.layers": "blk",
}
const ALIGNMENT = 32

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)])
const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc((ALIGNMENT - (bytes.length % ALIGNMENT)) % ALIGNMENT)])

// A value is its type's number and then its bytes.
const count = (value) => [u32(4), u32(value)]
const real = (value) => [u32(6), Buffer.from(Float32Array.of(value).buffer)]
const text = (value) => [u32(8), string(value)]
const list = (type, items) => [u32(9), u32(type), u64(items.length), Buffer.concat(items)]

export async function writeGguf(folder: string, path: string): Promise<void> {
  const [config, tokenizer, chat] = await Promise.all(
    ["config", "tokenizer", "tokenizer_config"].map(async (name) =>
      JSON.parse(await readFile(join(folder, `${name}.json`), "utf8")),
    ),
  )
  const tokens = Object.keys(tokenizer.model.vocab).sort((a, b) => tokenizer.model.vocab[a] - tokenizer.model.vocab[b])
  const controls = new Set(tokenizer.added_tokens.map(({ content }) => content))
  const metadata = Object.entries({
    "general.architecture": text("llama"),
    "llama.block_count": count(config.num_hidden_layers),
    "llama.context_length": count(config.max_position_embeddings),
    "llama.embedding_length": count(config.hidden_size),
    "llama.feed_forward_length": count(config.intermediate_size),
    "llama.attention.head_count": count(config.num_attention_heads),
    "llama.attention.head_count_kv": count(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": real(config.rms_norm_eps),
    "llama.rope.freq_base": real(config.rope_theta),
    "tokenizer.ggml.model": text("gpt2"),
    "tokenizer.ggml.pre": text("smollm"),
    "tokenizer.ggml.tokens": list(8, tokens.map(string)),
    "tokenizer.ggml.token_type": list(
      5,
      tokens.map((token) => u32(controls.has(token) ? 3 : 1)),
    ),
    "tokenizer.ggml.merges": list(
      8,
      tokenizer.model.merges.map((merge) => string([merge].flat().join(" "))),
    ),
    "tokenizer.ggml.bos_token_id": count(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": count(config.eos_token_id),
    "tokenizer.chat_template": text(chat.chat_template),
  })

  const file = await readFile(join(folder, "model.safetensors"))
  const base = 8 + Number(file.readBigUInt64LE())
  const { __metadata__: _, ...tensors } = JSON.parse(file.toString("utf8", 8, base))
  const header = [Buffer.from("GGUF"), u32(3), u64(Object.keys(tensors).length), u64(metadata.length)]
  header.push(...metadata.flatMap(([key, value]) => [string(key), ...value]))
  const data = []
  let offset = 0
  for (const [source, { shape, data_offsets }] of Object.entries<any>(tensors)) {
    const name = Object.entries(NAMES).reduce((result, [from, to]) => result.replace(from, to), source)
    const halves = new Uint16Array(new Uint8Array(file.subarray(base + data_offsets[0], base + data_offsets[1])).buffer)
    if (/attn_[qk]\./.test(name)) interleaveRows(halves, shape[1], config.hidden_size / config.num_attention_heads)
    // Matrices stay in BF16 (type 30); norms have to be F32 (type 0).
    const values = shape.length === 1 ? Uint32Array.from(halves, (half) => half << 16) : halves
    header.push(
      string(name),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(shape.length === 1 ? 0 : 30),
      u64(offset),
    )
    data.push(padded(Buffer.from(values.buffer)))
    offset += data.at(-1).length
  }
  await writeFile(path, [padded(Buffer.concat(header)), ...data])
}

/** Transformers rotates the two halves of a head, and llama.cpp neighbouring pairs. */
function interleaveRows(matrix: Uint16Array, width: number, headSize: number): void {
  const original = matrix.slice()
  for (let row = 0; row < matrix.length / width; row++) {
    const inHead = row % headSize
    const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headSize / 2)
    matrix.set(original.subarray(from * width, (from + 1) * width), row * width)
  }
}
