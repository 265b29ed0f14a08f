// Writes GGUF files, so that the tests need neither Python nor PyTorch.
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { readFile, rename, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { randomAt } from "../../decode/sampler.ts"
import { condaEnvironment } from "../../testing/conda.ts"
import { tokenizerFiles } from "./real-tokenizers.ts"
import { testModelFolder } from "./test-model.ts"

export interface Gguf {
  metadata: Record<string, string | number | boolean | string[] | Int32Array | Float32Array | { real: number }>
  /** 16 bits are BF16. */
  tensors: Record<string, { shape: number[]; values: Uint16Array | Float32Array }>
}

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

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const string = (text: string) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)])
const padded = (bytes: Buffer) =>
  Buffer.concat([bytes, Buffer.alloc((ALIGNMENT - (bytes.length % ALIGNMENT)) % ALIGNMENT)])

const bytesOf = (values: ArrayBufferView) => Buffer.from(values.buffer, values.byteOffset, values.byteLength)

/** A value is its type's number and then its bytes. */
function typed(value: Gguf["metadata"][string]): Buffer[] {
  if (typeof value === "number") return [u32(4), u32(value)]
  if (typeof value === "boolean") return [u32(7), Buffer.of(Number(value))]
  if (typeof value === "string") return [u32(8), string(value)]
  if ("real" in value) return [u32(6), bytesOf(Float32Array.of(value.real))]
  const list = (type: number, bytes: Buffer) => [u32(9), u32(type), u64(value.length), bytes]
  if (Array.isArray(value)) return list(8, Buffer.concat(value.map(string)))
  return list(value instanceof Int32Array ? 5 : 6, bytesOf(value))
}

export async function writeGguf(path: string, { metadata, tensors }: Gguf): Promise<string> {
  const header: Buffer[] = [
    Buffer.from("GGUF"),
    u32(3),
    u64(Object.keys(tensors).length),
    u64(Object.keys(metadata).length),
  ]
  header.push(...Object.entries(metadata).flatMap(([key, value]) => [string(key), ...typed(value)]))
  const data = []
  let offset = 0
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    const type = values instanceof Float32Array ? 0 : 30
    header.push(string(name), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset))
    data.push(padded(bytesOf(values)))
    offset += data.at(-1)!.length
  }
  await writeFile(path, [padded(Buffer.concat(header)), ...data])
  return path
}

/** One of llama.cpp's programs, fetched from conda-forge on first use. */
export function llamaProgram(name: string): string {
  return join(condaEnvironment("llama.cpp-9222", ["llama.cpp=9222=cpu*"]), "bin", name)
}

/** The path of the test model as GGUF, made on first use. A `variant` changes it first. */
export async function testGguf(quantization?: "Q8_0", variant?: { name: string; change(model: Gguf): void }) {
  const folder = await testModelFolder()
  const path = `${[folder, variant?.name, quantization].filter(Boolean).join("-")}.gguf`
  if (existsSync(path)) return path
  const partial = `${path}.${process.pid}`
  if (quantization) {
    const source = await testGguf(undefined, variant)
    execFileSync(llamaProgram("llama-quantize"), [source, partial, quantization, "1"], { stdio: "pipe" })
  } else {
    const model = await convert(folder)
    variant?.change(model)
    await writeGguf(partial, model)
  }
  await rename(partial, path)
  return path
}

/** Pads the vocabulary with Qwen3's tokens, to its size. Each gets the mean of four rare tokens' embeddings. */
export const withVocabularyOfQwen3 = {
  name: "qwen3-vocabulary",
  change({ metadata, tensors }: Gguf): void {
    const size = 151_936
    const { shape, values } = tensors["token_embd.weight"]
    const [known, width] = shape
    const own = metadata["tokenizer.ggml.tokens"] as string[]
    const tokens = [...new Set([...own, ...Object.keys(tokenizerFiles("qwen3")[0].model.vocab)])].slice(0, size)
    const types = new Int32Array(size).fill(1)
    types.set(metadata["tokenizer.ggml.token_type"] as Int32Array)
    Object.assign(metadata, { "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": types })

    const rows = new Float32Array(size * width)
    new Uint32Array(rows.buffer).set(Uint32Array.from(values, (half) => half << 16))
    for (let id = known; id < size; id++) {
      for (let seed = 0; seed < 4; seed++) {
        const source = known - 1 - Math.floor(20_000 * randomAt(seed, id))
        for (let at = 0; at < width; at++) rows[id * width + at] += rows[source * width + at] / 4
      }
    }
    tensors["token_embd.weight"] = { shape: [size, width], values: rows }
  },
}

/** The entries for a byte-level tokenizer.json. `pre` is llama.cpp's name for its word splitting. */
export function byteLevelVocabulary({ model, added_tokens }: any, pre: string): Gguf["metadata"] {
  const tokens = []
  for (const [token, id] of Object.entries<number>(model.vocab)) tokens[id] = token
  for (const { id, content } of added_tokens) tokens[id] = content
  const types = new Int32Array(tokens.length).fill(1)
  for (const { id, special } of added_tokens) types[id] = special ? 3 : 4
  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": pre,
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": types,
    "tokenizer.ggml.merges": model.merges.map((merge: string | string[]) => [merge].flat().join(" ")),
  }
}

/** For a Llama model with SmolLM's tokenizer. */
async function convert(folder: string): Promise<Gguf> {
  const [config, tokenizer, chat] = await Promise.all(
    ["config", "tokenizer", "tokenizer_config"].map(async (name) =>
      JSON.parse(await readFile(join(folder, `${name}.json`), "utf8")),
    ),
  )
  const metadata = {
    "general.architecture": "llama",
    "llama.block_count": config.num_hidden_layers,
    "llama.context_length": config.max_position_embeddings,
    "llama.embedding_length": config.hidden_size,
    "llama.feed_forward_length": config.intermediate_size,
    "llama.attention.head_count": config.num_attention_heads,
    "llama.attention.head_count_kv": config.num_key_value_heads,
    "llama.attention.layer_norm_rms_epsilon": { real: config.rms_norm_eps },
    "llama.rope.freq_base": { real: config.rope_theta },
    ...byteLevelVocabulary(tokenizer, "smollm"),
    "tokenizer.ggml.bos_token_id": config.bos_token_id,
    "tokenizer.ggml.eos_token_id": config.eos_token_id,
    "tokenizer.chat_template": chat.chat_template,
  }

  const file = await readFile(join(folder, "model.safetensors"))
  const base = 8 + Number(file.readBigUInt64LE())
  const { __metadata__: _, ...sources } = JSON.parse(file.toString("utf8", 8, base))
  const tensors: Gguf["tensors"] = {}
  for (const [source, { shape, data_offsets }] of Object.entries<any>(sources)) {
    const name = Object.entries(NAMES).reduce((result, [from, to]) => result.replace(from, to), source)
    const halves = new Uint16Array(new Uint8Array(file.subarray(base + data_offsets[0], base + data_offsets[1])).buffer)
    if (/attn_[qk]\./.test(name)) interleaveRows(halves, shape[1], config.hidden_size / config.num_attention_heads)
    // Norms have to be F32.
    const values = shape.length === 1 ? new Float32Array(Uint32Array.from(halves, (half) => half << 16).buffer) : halves
    tensors[name] = { shape, values }
  }
  return { metadata, tensors }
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
