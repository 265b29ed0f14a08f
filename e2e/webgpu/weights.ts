// Converts a Llama or Qwen3 checkpoint to MLC's folder layout, under the names that library/transformer.py reads.
import { copyFile, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { diskFolder } from "../../cli/models/disk.ts"
import { openCheckpoint } from "../../engine/models/cpu/checkpoint.ts"

/** A config.json, with what the compiler has to know besides. */
export interface ModelConfig {
  model_type: "llama" | "qwen3"
  vocab_size: number
  hidden_size: number
  intermediate_size: number
  num_hidden_layers: number
  num_attention_heads: number
  num_key_value_heads: number
  head_dim: number
  max_position_embeddings: number
  rms_norm_eps: number
  rope_theta: number
  eos_token_id: number
  four_bits: boolean
  /** The most tokens that the library takes in one pass. */
  prefill_chunk_size: number
}

/** A checkpoint's tensors, grouped under the name of the one that they are joined into. */
type Layout = Record<string, [name: string, shape: number[]][]>

export const TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"]
export const WEIGHTS_PER_SCALE = 32
const SHARD_BYTES = 32 << 20

export function layoutOf(config: ModelConfig): Layout {
  const { hidden_size: hidden, intermediate_size: inner, head_dim: head } = config
  const [queries, keys] = [config.num_attention_heads * head, config.num_key_value_heads * head]
  const layout: Layout = {
    embed_tokens: [["model.embed_tokens.weight", [config.vocab_size, hidden]]],
    norm: [["model.norm.weight", [hidden]]],
  }
  for (let layer = 0; layer < config.num_hidden_layers; layer++) {
    const add = (joined: string, parts: Record<string, number[]>): void => {
      const names = Object.keys(parts)
      layout[`layers.${layer}.${joined}`] = names.map((name) => [`model.layers.${layer}.${name}.weight`, parts[name]])
    }
    add("input_layernorm", { input_layernorm: [hidden] })
    add("qkv_proj", {
      "self_attn.q_proj": [queries, hidden],
      "self_attn.k_proj": [keys, hidden],
      "self_attn.v_proj": [keys, hidden],
    })
    if (config.model_type === "qwen3") {
      add("q_norm", { "self_attn.q_norm": [head] })
      add("k_norm", { "self_attn.k_norm": [head] })
    }
    add("o_proj", { "self_attn.o_proj": [hidden, queries] })
    add("post_attention_layernorm", { post_attention_layernorm: [hidden] })
    add("gate_up_proj", { "mlp.gate_proj": [inner, hidden], "mlp.up_proj": [inner, hidden] })
    add("down_proj", { "mlp.down_proj": [hidden, inner] })
  }
  return layout
}

/** Floats are stored as bfloat16, so a checkpoint of that type loses nothing. */
export async function convertWeights(checkpoint: string, config: ModelConfig, target: string): Promise<void> {
  const { weights } = await openCheckpoint(diskFolder(checkpoint))
  const tensors: StoredTensor[] = []
  for (const [name, parts] of Object.entries(layoutOf(config))) {
    const read = await Promise.all(parts.map(async (part) => (await weights.read(...part)).floats()))
    const values = new Float32Array(await new Blob(read as Float32Array<ArrayBuffer>[]).arrayBuffer())
    const columns = parts[0][1].at(1)
    const matrix = (suffix: string, data: Float32Array | Uint32Array): StoredTensor => {
      const rows = values.length / columns!
      return stored(`${name}.${suffix}`, [rows, data.length / rows], data)
    }
    if (!columns) tensors.push(stored(`${name}.weight`, [values.length], values))
    else if (!config.four_bits) tensors.push(matrix("weight", values))
    else tensors.push(...Object.entries(quantize(values)).map(([suffix, data]) => matrix(suffix, data)))
  }

  await writeShards(tensors, target)
  for (const name of TOKENIZER_FILES) await copyFile(join(checkpoint, name), join(target, name))
  const chatConfig = {
    quantization: config.four_bits ? "q4f32_1" : "q0f32",
    vocab_size: config.vocab_size,
    context_window_size: config.max_position_embeddings,
    eos_token_id: config.eos_token_id,
    attention_sink_size: -1,
    tokenizer_files: TOKENIZER_FILES,
    tokenizer_info: {},
    conv_template: { roles: {}, seps: [], stop_str: [], stop_token_ids: [] },
  }
  await writeFile(join(target, "mlc-chat-config.json"), JSON.stringify(chatConfig))
}

/** Scales are powers of two, so a group whose weights are -7 to 7 times such a power comes back exactly. */
function quantize(values: Float32Array): { q_weight: Uint32Array; q_scale: Float32Array } {
  const words = new Uint32Array(values.length / 8)
  const scales = Float32Array.from({ length: values.length / WEIGHTS_PER_SCALE }, (_, group) => {
    const weights = values.subarray(group * WEIGHTS_PER_SCALE, (group + 1) * WEIGHTS_PER_SCALE)
    const largest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 2 ** -100)
    return 2 ** Math.ceil(Math.log2(largest / 7))
  })
  for (let index = 0; index < values.length; index++) {
    const level = Math.round(values[index] / scales[Math.floor(index / WEIGHTS_PER_SCALE)]) + 7
    words[index >> 3] |= level << (4 * (index & 7))
  }
  return { q_weight: words, q_scale: scales }
}

interface StoredTensor {
  name: string
  shape: number[]
  dtype: string
  bytes: Uint8Array
}

function stored(name: string, shape: number[], values: Float32Array | Uint32Array): StoredTensor {
  return values instanceof Uint32Array
    ? { name, shape, dtype: "uint32", bytes: new Uint8Array(values.buffer) }
    : { name, shape, dtype: "float32", bytes: bfloat16Bytes(values) }
}

export function bfloat16Bytes(values: Float32Array): Uint8Array {
  const [words, halves] = [new Uint32Array(values.buffer), new Uint16Array(values.length)]
  for (let index = 0; index < halves.length; index++) halves[index] = words[index] >>> 16
  return new Uint8Array(halves.buffer)
}

async function writeShards(tensors: StoredTensor[], target: string): Promise<void> {
  const shards = []
  for (let next = 0; next < tensors.length;) {
    const [records, parts] = [[] as object[], [] as Uint8Array[]]
    let nbytes = 0
    while (next < tensors.length && nbytes < SHARD_BYTES) {
      const { bytes, ...record } = tensors[next++]
      // The runtime widens a float32 tensor of this format as it loads, and copies any other as it is.
      records.push({ ...record, format: "f32-to-bf16", byteOffset: nbytes, nbytes: bytes.length })
      parts.push(bytes)
      nbytes += bytes.length
    }
    const dataPath: string = `params_shard_${shards.length}.bin`
    await writeFile(join(target, dataPath), parts)
    shards.push({ dataPath, format: "raw-shard", nbytes, records })
  }
  await writeFile(join(target, "tensor-cache.json"), JSON.stringify({ metadata: {}, records: shards }))
}
