const CACHE_BYTES = 16 * 2 ** 20

/** Masks by the id of their state. When it is full, the least recently used one is written over. */
export class MaskCache {
  /** Where the next mask is worked out. */
  draft: Uint32Array
  private readonly masks = new Map<number, Uint32Array>()
  private readonly spare: Uint32Array[] = []
  private readonly wanted = new Float64Array(1024).fill(-1)
  private readonly capacity: number

  constructor(words: number) {
    this.draft = new Uint32Array(words)
    this.capacity = Math.ceil(CACHE_BYTES / (4 * words + 1024))
  }

  get(id: number): Uint32Array | undefined {
    const mask = this.masks.get(id)
    if (mask) {
      this.masks.delete(id)
      this.masks.set(id, mask)
    }
    return mask
  }

  /** Notes that a mask is wanted, and says whether it was also wanted lately. */
  isWantedAgain(id: number): boolean {
    const slot = id % this.wanted.length
    const again = this.wanted[slot] === id
    this.wanted[slot] = id
    return again
  }

  keepDraft(id: number): Uint32Array {
    const mask = this.draft
    if (this.masks.size === this.capacity) {
      const [[oldest, reused]] = this.masks
      this.masks.delete(oldest)
      this.spare.push(reused)
    }
    this.masks.set(id, mask)
    this.draft = this.spare.pop() ?? new Uint32Array(mask.length)
    return mask
  }

  clear(): void {
    for (const mask of this.masks.values()) this.spare.push(mask)
    this.masks.clear()
  }
}
