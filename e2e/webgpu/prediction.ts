// What library/hash-kernels.h computes, from the context alone and with no cache.

export const VOCABULARY = 151_936
const COLUMNS = 64
const PRIME = 65_521

export const WEIGHTS = Uint32Array.from({ length: VOCABULARY }, (_, id) => mix(id, 1))

export function predictLogits(context: number[], hybrid: boolean): Float32Array {
  const columns = Array.from({ length: COLUMNS }, (_, column) => {
    let [attended, state] = [context.length ** 2, 0]
    for (const [position, id] of context.entries()) {
      attended += mix(mix(id, position), column) % PRIME
      if (hybrid) state = mix(state + column, id) % PRIME
    }
    return mix(attended % PRIME, state)
  })
  const logits = new Float32Array(VOCABULARY)
  for (let id = 0; id < VOCABULARY; id++) logits[id] = (mix(columns[id % COLUMNS], WEIGHTS[id]) >>> 8) / 2 ** 20
  return logits
}

function mix(a: number, b: number): number {
  const x = Math.imul(a ^ Math.imul(b, 0x9e3779b1), 0x85ebca6b)
  const y = Math.imul(x ^ (x >>> 15), 0xc2b2ae35)
  return (y ^ (y >>> 16)) >>> 0
}
