// TVM's kernel `merge_state_inplace` joins attention over the cache with attention over new tokens, so it runs
// whenever several tokens are fed onto a cache that is not empty. All threads of a head read S[head] at its start and
// overwrite it at its end, with nothing between: a thread that starts late reads the new value.

const MERGE_KERNEL = /\bfn merge_state_inplace\w*\(/
// Newer compilers call the buffer S_ptr. Two spaces of indentation mean outside any branch, as a barrier must be.
const STORE = /^ {2}S(?:_ptr)?\[.*\] = /m

/** Puts a barrier between the merge kernel's reads and its store. Any other WGSL comes back as it is. */
export function repairShader(code: string): string {
  if (!MERGE_KERNEL.test(code) || code.includes("storageBarrier()")) return code
  return code.replace(STORE, "  storageBarrier();\n$&")
}
