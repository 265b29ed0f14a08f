import type { TinyModel } from "./tiny-model.ts"

type Vector = number[]

/** The logits after `ids`, by the textbook: no cache, no batches, one number at a time. */
export function slowLogits({ config, tensors }: TinyModel, ids: readonly number[]): Vector {
  const { hidden_size: width, head_dim: headWidth } = config
  const row = (name: string, index: number, size: number): Vector =>
    tensors[name].values.slice(index * size, (index + 1) * size)
  const linear = (name: string, x: Vector): Vector =>
    range(tensors[`${name}.weight`].shape[0]).map(
      (index) => dot(row(`${name}.weight`, index, x.length), x) + (tensors[`${name}.bias`]?.values[index] ?? 0),
    )
  const norm = (name: string, x: Vector): Vector =>
    tensors[`${name}.weight`]?.values.map(
      (scale, index) => (scale * x[index]) / Math.sqrt(dot(x, x) / x.length + config.rms_norm_eps),
    ) ?? x
  const rotate = (x: Vector, position: number): Vector =>
    x.map((value, index) => {
      const half = headWidth / 2
      const angle = position * config.rope_theta ** (-(index % half) / half)
      return value * Math.cos(angle) + (index < half ? -x[index + half] : x[index - half]) * Math.sin(angle)
    })

  let states = ids.map((id) => row("model.embed_tokens.weight", id, width))
  for (const layer of range(config.num_hidden_layers)) {
    const at = `model.layers.${layer}`
    const [queries, keys, values] = ["q", "k", "v"].map((name) =>
      states.map((state, position) => {
        const all = linear(`${at}.self_attn.${name}_proj`, norm(`${at}.input_layernorm`, state))
        const heads = range(all.length / headWidth).map((head) => all.slice(head * headWidth, (head + 1) * headWidth))
        return name === "v" ? heads : heads.map((head) => rotate(norm(`${at}.self_attn.${name}_norm`, head), position))
      }),
    )
    states = states.map((state, position) => {
      const gathered = queries[position].flatMap((query, head) => {
        const shared = Math.floor((head * config.num_key_value_heads) / config.num_attention_heads)
        const weights = range(position + 1).map((past) =>
          Math.exp(dot(query, keys[past][shared]) / Math.sqrt(headWidth)),
        )
        return range(headWidth).map(
          (index) => sum(weights.map((weight, past) => weight * values[past][shared][index])) / sum(weights),
        )
      })
      const attended = plus(state, linear(`${at}.self_attn.o_proj`, gathered))
      const input = norm(`${at}.post_attention_layernorm`, attended)
      const up = linear(`${at}.mlp.up_proj`, input)
      const gated = linear(`${at}.mlp.gate_proj`, input).map(
        (gate, index) => (up[index] * gate) / (1 + Math.exp(-gate)),
      )
      return plus(attended, linear(`${at}.mlp.down_proj`, gated))
    })
  }
  return linear(config.tie_word_embeddings ? "model.embed_tokens" : "lm_head", norm("model.norm", states.at(-1)!))
}

const range = (length: number): number[] => Array.from({ length }, (_, index) => index)
const sum = (x: Vector): number => x.reduce((a, b) => a + b)
const dot = (x: Vector, y: Vector): number => sum(x.map((value, index) => value * y[index]))
const plus = (x: Vector, y: Vector): Vector => x.map((value, index) => value + y[index])
