// The passes over all logits, in WebAssembly's SIMD: in JavaScript they would be nine tenths of a step's cost.
import { EspalierError } from "../errors.ts"
import { KERNEL_BASE64 } from "./sample-kernel-bytes.ts"

/** Null allows every token. */
export type Mask = Uint32Array | null

/** Of the allowed tokens, where the best weighs 1. Valid until the kernel's next call. */
export interface TokenWeights {
  total: number
  /** How far below the best the mean logit is, in nats. */
  meanDistance: number
  /** The sum for each word of the mask. */
  ofWords: Float32Array
  /** By id. Stale in a word whose sum is 0. */
  ofTokens: Float32Array
}

interface KernelExports {
  memory: WebAssembly.Memory
  tops(logits: number, mask: number, maskEnd: number, tops: number): number
  weigh(
    logits: number,
    mask: number,
    maskEnd: number,
    weights: number,
    sums: number,
    top: number,
    scale: number,
  ): [number, number]
}

const PAGE_BYTES = 0x10000

let module: WebAssembly.Module | undefined
let kernel: SampleKernel | undefined

/** The kernel, holding a copy of the first `size` logits. */
export function load(logits: Float32Array, size: number): SampleKernel {
  if (kernel?.size !== size) kernel = new SampleKernel(size)
  kernel.logits.set(logits.subarray(0, size))
  return kernel
}

export class SampleKernel {
  readonly size: number
  readonly logits: Float32Array
  private readonly exports: KernelExports
  private readonly weights: Float32Array
  private readonly perWord: Float32Array
  private readonly mask: Uint32Array

  constructor(size: number) {
    module ??= new WebAssembly.Module(Uint8Array.from(atob(KERNEL_BASE64), (letter) => letter.charCodeAt(0)))
    this.exports = new WebAssembly.Instance(module).exports as unknown as KernelExports
    const words = (size + 31) >>> 5
    this.exports.memory.grow(Math.ceil((words * (128 + 128 + 4 + 4)) / PAGE_BYTES))
    const { buffer } = this.exports.memory
    this.size = size
    this.logits = new Float32Array(buffer, 0, words * 32).fill(-Infinity)
    this.weights = new Float32Array(buffer, words * 128, words * 32)
    this.perWord = new Float32Array(buffer, words * 256, words)
    this.mask = new Uint32Array(buffer, words * 260, words)
  }

  /** The best `count` allowed ids, best first, the lower id on a tie. */
  best(allowed: Mask, count: number): number[] {
    const { logits, perWord: tops, mask } = this
    if (!this.exports.tops(logits.byteOffset, ...this.loadMask(allowed), tops.byteOffset)) {
      const id = logits.findIndex((logit) => !(logit < Infinity))
      throw new EspalierError("model", `The model gave token ${id} the score ${logits[id]}.`)
    }
    const best: number[] = []
    // Nothing is at or under NaN, so all get in until there are `count`.
    let bar = NaN
    for (let word = 0; word < tops.length; word++) {
      if (tops[word] <= bar) continue
      for (let bits = mask[word] | 0; bits !== 0; bits &= bits - 1) {
        const id = word * 32 + 31 - Math.clz32(bits & -bits)
        if (logits[id] <= bar) continue
        let place = Math.min(best.length, count - 1)
        for (; place > 0 && logits[best[place - 1]] < logits[id]; place--) best[place] = best[place - 1]
        best[place] = id
        if (best.length === count) bar = logits[best[count - 1]]
      }
    }
    return best
  }

  /** `top` is the best allowed logit, which must be finite. */
  weigh(allowed: Mask, top: number, temperature: number): TokenWeights {
    const { logits, weights, perWord } = this
    const scale = Math.min(Math.max(Math.LOG2E / temperature, 1e-30), 1e30)
    const [mask, maskEnd] = this.loadMask(allowed)
    const [total, moment] = this.exports.weigh(
      logits.byteOffset,
      mask,
      maskEnd,
      weights.byteOffset,
      perWord.byteOffset,
      top,
      scale,
    )
    return { total, meanDistance: Math.abs(moment / total) * Math.LN2, ofWords: perWord, ofTokens: weights }
  }

  /** Returns the addresses where it starts and ends. */
  private loadMask(allowed: Mask): [number, number] {
    const { mask } = this
    if (allowed) mask.set(allowed.subarray(0, mask.length))
    else mask.fill(-1)
    mask[mask.length - 1] &= -1 >>> (mask.length * 32 - this.size)
    return [mask.byteOffset, mask.byteOffset + mask.byteLength]
  }
}
