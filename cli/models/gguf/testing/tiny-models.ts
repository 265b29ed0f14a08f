// Models with random weights, for the vocabularies and architectures that the test model lacks.
import { randomAt } from "../../../../engine/decode/sampler.ts"
import { byteLevelVocabulary, type Gguf } from "../../../../engine/models/testing/gguf.ts"
import { tokenizerFiles, type RealTokenizerName } from "../../../../engine/models/testing/real-tokenizers.ts"

const WIDTH = 32
const SHAPES = {
  llama: {
    ...Object.fromEntries(
      ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map((name) => [
        `${name}.weight`,
        [WIDTH, WIDTH],
      ]),
    ),
    "ffn_norm.weight": [WIDTH],
  },
  mamba: {
    "ssm_in.weight": [4 * WIDTH, WIDTH],
    "ssm_conv1d.weight": [2 * WIDTH, 4],
    "ssm_conv1d.bias": [2 * WIDTH],
    "ssm_x.weight": [4 + 2 * 16, 2 * WIDTH],
    "ssm_dt.weight": [2 * WIDTH, 4],
    "ssm_dt.bias": [2 * WIDTH],
    ssm_a: [2 * WIDTH, 16],
    ssm_d: [2 * WIDTH],
    "ssm_out.weight": [WIDTH, 2 * WIDTH],
  },
}

/** Llama 2's tokenizer comes with no template, so it gets one in Mistral's manner. */
export function withChatTemplate(tokenizer: RealTokenizerName): [json: any, config: any] {
  const [file, config] = tokenizerFiles(tokenizer)
  const turn = "{{ '[INST] ' + each.content + ' [/INST]' if each.role == 'user' else each.content + eos_token }}"
  return [file, { chat_template: `{{ bos_token }}{% for each in messages %}${turn}{% endfor %}`, ...config }]
}

export function tinyGguf(architecture: keyof typeof SHAPES, tokenizer: "qwen3" | "llama2"): Gguf {
  const [file, config] = withChatTemplate(tokenizer)
  const vocabulary = tokenizer === "llama2" ? sentencePieceVocabulary(file) : byteLevelVocabulary(file, "qwen2")
  const tokens = vocabulary["tokenizer.ggml.tokens"] as string[]
  const settings = {
    block_count: 1,
    context_length: 512,
    embedding_length: WIDTH,
    feed_forward_length: WIDTH,
    "attention.head_count": architecture === "llama" ? 1 : 0,
    "attention.layer_norm_rms_epsilon": { real: 1e-5 },
    "ssm.conv_kernel": 4,
    "ssm.inner_size": 2 * WIDTH,
    "ssm.state_size": 16,
    "ssm.time_step_rank": 4,
  }
  const metadata = {
    "general.architecture": architecture,
    ...Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${architecture}.${key}`, value])),
    ...vocabulary,
    "tokenizer.chat_template": config.chat_template,
  }
  for (const name of ["bos", "eos"]) {
    const token = config[`${name}_token`]
    if (token) metadata[`tokenizer.ggml.${name}_token_id`] = tokens.indexOf(token.content ?? token)
  }

  const layer = Object.entries({ "attn_norm.weight": [WIDTH], ...SHAPES[architecture] })
  const shapes: [string, number[]][] = [
    ["token_embd.weight", [tokens.length, WIDTH]],
    ["output_norm.weight", [WIDTH]],
    ...layer.map(([name, shape]): [string, number[]] => [`blk.0.${name}`, shape]),
  ]
  const tensors = shapes.map(([name, shape], seed) => {
    const shift = name.endsWith("ssm_a") ? -1 : name.includes("norm") ? 1 : 0
    const values = new Float32Array(shape.reduce((a, b) => a * b)).map((_, at) => randomAt(seed, at) - 0.5 + shift)
    return [name, { shape, values }]
  })
  return { metadata, tensors: Object.fromEntries(tensors) }
}

function sentencePieceVocabulary({ model, added_tokens }): Gguf["metadata"] {
  const tokens = Object.keys(model.vocab).sort((a, b) => model.vocab[a] - model.vocab[b])
  const controls = new Set(added_tokens.map(({ content }) => content))
  const typeOf = (token) => (token === "<unk>" ? 2 : controls.has(token) ? 3 : /^<0x..>$/.test(token) ? 6 : 1)
  return {
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": Int32Array.from(tokens, typeOf),
    // Pieces are listed in the order in which they merge, except that runs of spaces merge last.
    "tokenizer.ggml.scores": Float32Array.from(tokens, (token, id) => (/^▁+$/.test(token) ? -1e9 : -id)),
  }
}
