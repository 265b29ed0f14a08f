import { EspalierError } from "../../errors.ts"

/** The shape of a Llama-style decoder. Qwen2 adds biases and Qwen3 adds norms, which show in the weights. */
export interface Architecture {
  layers: number
  hiddenSize: number
  intermediateSize: number
  heads: number
  kvHeads: number
  headSize: number
  vocabulary: number
  normEpsilon: number
  tiedEmbeddings: boolean
  maxContext: number
  /** For each pair of a head's dimensions, the angle by which it turns from one position to the next. */
  frequencies: number[]
}

/** WebAssembly addresses 4 GiB, weights take four bytes each, and loading and running need room too. */
export const MAX_WEIGHTS = 900e6

const FAMILIES = ["llama", "qwen2", "qwen3"]

type Settings = Record<string, unknown>

/** Reads a model's config.json, and refuses what the CPU back end cannot run. */
export function readArchitecture(config: Settings): Architecture {
  if (!FAMILIES.includes(config.model_type as string)) {
    refuse(`its type is ${JSON.stringify(config.model_type) ?? "not given"}, and only ${FAMILIES.join(", ")} are known`)
  }
  if (config.quantization_config) refuse("its weights are quantized")
  if ((config.hidden_act ?? "silu") !== "silu") refuse(`its activation is ${JSON.stringify(config.hidden_act)}`)

  const hiddenSize = count(config, "hidden_size")
  const heads = count(config, "num_attention_heads")
  const headSize = count(config, "head_dim", config.model_type === "qwen3" ? 128 : hiddenSize / heads)
  const positions = count(config, "max_position_embeddings", 2048)
  const shape = {
    layers: count(config, "num_hidden_layers"),
    hiddenSize,
    intermediateSize: count(config, "intermediate_size"),
    heads,
    kvHeads: count(config, "num_key_value_heads", heads),
    headSize,
    vocabulary: count(config, "vocab_size"),
    normEpsilon: amount(config, "rms_norm_eps", 1e-6),
    tiedEmbeddings: config.tie_word_embeddings === true,
    // Within its window, sliding attention is ordinary attention.
    maxContext: config.use_sliding_window ? Math.min(positions, count(config, "sliding_window", positions)) : positions,
  }
  if (heads % shape.kvHeads !== 0 || headSize % 2 !== 0) refuse("its attention heads do not divide evenly")

  const perLayer = hiddenSize * (2 * headSize * (heads + shape.kvHeads) + 3 * shape.intermediateSize)
  const weights = shape.layers * perLayer + shape.vocabulary * hiddenSize
  if (weights > MAX_WEIGHTS) {
    const millions = (value: number): string => `${Math.ceil(value / 1e6).toLocaleString("en")} million`
    refuse(`it has ${millions(weights)} weights, and WebAssembly's memory holds ${millions(MAX_WEIGHTS)}`)
  }
  return { ...shape, frequencies: rotaryFrequencies(config, headSize) }
}

function rotaryFrequencies(config: Settings, headSize: number): number[] {
  const rope: Settings = {
    rope_theta: config.rope_theta,
    ...((config.rope_scaling ?? config.rope_parameters) as object),
  }
  const base = amount(rope, "rope_theta", 10_000)
  const plain = Array.from({ length: headSize / 2 }, (_, pair) => base ** ((-2 * pair) / headSize))
  const type = rope.rope_type ?? rope.type ?? "default"
  if (type === "default") return plain
  if (type !== "llama3") refuse(`its position scaling is ${JSON.stringify(type)}`)

  // Llama 3 slows the slow rotations by `factor`, keeps the fast ones, and blends those between.
  const [factor, low, high] = ["factor", "low_freq_factor", "high_freq_factor"].map((key) => amount(rope, key))
  const trainedContext = count(rope, "original_max_position_embeddings")
  return plain.map((frequency) => {
    const turns = (trainedContext * frequency) / (2 * Math.PI)
    const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)))
    return frequency * (kept + (1 - kept) / factor)
  })
}

function amount(settings: Settings, key: string, fallback?: number): number {
  const value = settings[key] ?? fallback
  return typeof value === "number" && value > 0 ? value : refuse(`its config.json has no valid ${key}`)
}

function count(settings: Settings, key: string, fallback?: number): number {
  const value = amount(settings, key, fallback)
  return Number.isInteger(value) ? value : refuse(`its config.json has no valid ${key}`)
}

function refuse(reason: string): never {
  throw new EspalierError("model", `The CPU back end cannot run this model: ${reason}.`)
}
