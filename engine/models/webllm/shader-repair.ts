// TVM's merge kernel joins attention over the cache with attention over new tokens, so it runs whenever several tokens
// are fed onto a cache that is not empty. All threads of a head read S[head] at its start and overwrite it at its end,
// with nothing between: a thread that starts late reads the new value.

// It is `merge_state_inplace_kernel` in older libraries and `tir_attention_merge_state_kernel` in newer ones.
const MERGE_KERNEL = /\bfn \w*merge_state\w*\(/
// Newer compilers call the buffer S_ptr. Two spaces of indentation mean outside any branch, as a barrier must be.
const STORE = /^ {2}S(?:_ptr)?\[.*\] = /m
const BARRIER = "storageBarrier();"

/** Repairs the shaders of one library, and keeps count. */
export class ShaderRepairs {
  shaders = 0
  repaired = 0
  /** Merge kernels that came with a barrier. */
  #sound = 0
  /** Merge kernels in which no place for one was found. */
  #unrepaired = 0

  /** Puts a barrier between the merge kernel's reads and its store. Any other WGSL comes back as it is. */
  repair(code: string): string {
    this.shaders++
    if (!MERGE_KERNEL.test(code)) return code
    if (code.includes(BARRIER)) this.#sound++
    else if (!STORE.test(code)) this.#unrepaired++
    else {
      this.repaired++
      return code.replace(STORE, `  ${BARRIER}\n$&`)
    }
    return code
  }

  /** Whether the library's merge kernel was found, and now has its barrier. */
  get isMergeSafe(): boolean {
    return this.repaired + this.#sound > 0 && this.#unrepaired === 0
  }
}
