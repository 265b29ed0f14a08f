import type { Architecture } from "./architecture.ts"
import { Graph, type OnnxModel } from "./onnx.ts"
import type { Weights } from "./safetensors.ts"

/**
 * One decoder layer as an ONNX model. It takes the new tokens' `hidden` states, their rotations and causal `mask`,
 * and the earlier tokens' `keys0`, `values0`, `keys1`… by head. It gives the `next` states, and the new tokens'
 * `newKeys` and `newValues` alone: the cache lives outside, where rolling back is free and a step copies it once.
 */
export async function layerGraph(architecture: Architecture, weights: Weights, index: number): Promise<OnnxModel> {
  const { hiddenSize, intermediateSize, heads, kvHeads, headSize, normEpsilon } = architecture
  const graph = new Graph()
  const has = (name: string): boolean => weights.has(`model.layers.${index}.${name}`)
  const weight = async (name: string, ...shape: number[]): Promise<string> =>
    graph.floats((await weights.read(`model.layers.${index}.${name}`, shape)).floats(), shape)
  const reshape = (value: string, ...shape: number[]): string =>
    graph.apply("Reshape", [value, graph.integers(...shape)])

  const linear = async (name: string, value: string, from: number, to: number): Promise<string> => {
    const bias = has(`${name}.bias`) ? [await weight(`${name}.bias`, to)] : []
    return graph.apply("Gemm", [value, await weight(`${name}.weight`, to, from), ...bias], { transB: 1 })
  }
  const norm = async (name: string, value: string, size: number): Promise<string> =>
    rmsNorm(graph, value, await weight(`${name}.weight`, size), normEpsilon)

  const hidden = graph.input("hidden", ["new", hiddenSize])
  const cosines = graph.input("cosines", ["new", headSize])
  const sines = graph.input("sines", ["new", headSize])
  const rotate = (value: string): string => {
    const swapped = graph.apply("Concat", graph.applyMany(2, "Split", [value], { axis: 2 }).reverse(), { axis: 2 })
    return graph.apply("Add", [graph.apply("Mul", [value, cosines]), graph.apply("Mul", [swapped, sines])])
  }

  const normed = await norm("input_layernorm", hidden, hiddenSize)
  /** Gives [head, token, dimension]. */
  const project = async (name: string, count: number): Promise<string> => {
    let value = reshape(
      await linear(`self_attn.${name}_proj`, normed, hiddenSize, count * headSize),
      -1,
      count,
      headSize,
    )
    if (has(`self_attn.${name}_norm.weight`)) value = await norm(`self_attn.${name}_norm`, value, headSize)
    return graph.apply("Transpose", [value], { perm: [1, 0, 2] })
  }
  const keys = rotate(await project("k", kvHeads))
  const queries = rotate(await project("q", heads))
  const values = await project("v", kvHeads)
  graph.output("newKeys", keys, [kvHeads, "new", headSize])
  graph.output("newValues", values, [kvHeads, "new", headSize])

  const byHead = reshape(attention(graph, architecture, queries, keys, values), heads, -1, headSize)
  const byToken = reshape(graph.apply("Transpose", [byHead], { perm: [1, 0, 2] }), -1, heads * headSize)
  const attended = graph.apply("Add", [hidden, await linear("self_attn.o_proj", byToken, heads * headSize, hiddenSize)])

  const input = await norm("post_attention_layernorm", attended, hiddenSize)
  const gate = await linear("mlp.gate_proj", input, hiddenSize, intermediateSize)
  const silu = graph.apply("com.microsoft:QuickGelu", [gate], { alpha: { float: 1 } }) // x * sigmoid(alpha * x)
  const gated = graph.apply("Mul", [silu, await linear("mlp.up_proj", input, hiddenSize, intermediateSize)])
  const output = await linear("mlp.down_proj", gated, intermediateSize, hiddenSize)
  graph.output("next", graph.apply("Add", [attended, output]), ["new", hiddenSize])
  return graph.serialize()
}

/** The `logits` of some of the vocabulary's rows, from one token's last `hidden` state. */
export function headGraph(
  { hiddenSize, normEpsilon }: Architecture,
  scale: Float32Array,
  rows: Float32Array,
): OnnxModel {
  const graph = new Graph()
  const count = rows.length / hiddenSize
  const normed = rmsNorm(graph, graph.input("hidden", [1, hiddenSize]), graph.floats(scale), normEpsilon)
  graph.output("logits", graph.apply("Gemm", [normed, graph.floats(rows, [count, hiddenSize])], { transB: 1 }), [
    1,
    count,
  ])
  return graph.serialize()
}

/** Earlier and new tokens are scored apart and share one softmax, so that the cache is never concatenated. */
function attention(graph: Graph, architecture: Architecture, queries: string, keys: string, values: string): string {
  const { kvHeads, headSize } = architecture
  const mask = graph.input("mask", ["queries", "new"])
  const perKvHead = (value: string): string[] =>
    graph.applyMany(kvHeads, "Split", [graph.apply("Reshape", [value, graph.integers(-1, headSize)])], { axis: 0 })
  const [queriesOf, keysOf, valuesOf] = [queries, keys, values].map(perKvHead)
  const scaled = { transB: 1, alpha: { float: headSize ** -0.5 } }
  const lengthOf = (value: string): string => graph.apply("Shape", [value], { end: 1 })
  let lengths: string | undefined

  const results = queriesOf.map((query, head) => {
    const pastKeys = graph.input(`keys${head}`, ["past", headSize])
    const pastValues = graph.input(`values${head}`, ["past", headSize])
    lengths ??= graph.apply("Concat", [lengthOf(pastKeys), lengthOf(keysOf[head])], { axis: 0 })
    const pastScores = graph.apply("Gemm", [query, pastKeys], scaled)
    const newScores = graph.apply("Gemm", [query, keysOf[head], mask], scaled)
    const shares = graph.apply("Softmax", [graph.apply("Concat", [pastScores, newScores], { axis: 1 })])
    const [pastShares, newShares] = graph.applyMany(2, "Split", [shares, lengths], { axis: 1 })
    return graph.apply("Gemm", [newShares, valuesOf[head], graph.apply("MatMul", [pastShares, pastValues])])
  })
  return graph.apply("Concat", results, { axis: 0 })
}

function rmsNorm(graph: Graph, value: string, scale: string, epsilon: number): string {
  return graph.apply("SimplifiedLayerNormalization", [value, scale], { axis: -1, epsilon: { float: epsilon } })
}
