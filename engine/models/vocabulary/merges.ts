/** Byte-pair encoding over ids: neighbours are joined, the best-ranked pair first and the leftmost on a tie. */
export class Merges {
  // An open-addressed hash table, since a Map takes several times as long to fill with half a million pairs.
  // A slot is four numbers: left, right, rank, result. Ranks start at 1, so 0 marks a free slot.
  readonly #slots: Int32Array
  #count = 0

  constructor(capacity: number) {
    this.#slots = new Int32Array(4 * 2 ** Math.ceil(Math.log2(2 * capacity + 1)))
  }

  /** Adds a merge, ranked below all earlier ones. */
  add(left: number, right: number, result: number): void {
    const slot = this.#find(left, right)
    if (this.#slots[slot + 2] !== 0) return
    this.#slots[slot] = left
    this.#slots[slot + 1] = right
    this.#slots[slot + 2] = ++this.#count
    this.#slots[slot + 3] = result
  }

  /** Merges `ids` as far as they go, in O(n log n). Overwrites its argument. */
  apply(ids: number[]): number[] {
    const { length } = ids
    const next = ids.map((_, index) => index + 1)
    const previous = ids.map((_, index) => index - 1)
    const queue: number[] = [] // a heap of rank * length + position
    const offer = (position: number): void => {
      if (position < 0 || next[position] === length) return
      const rank = this.#slots[this.#find(ids[position], ids[next[position]]) + 2]
      if (rank > 0) push(queue, rank * length + position)
    }

    for (let position = 0; position < length; position++) offer(position)
    while (queue.length > 0) {
      const entry = pop(queue)
      const position = entry % length
      const right = next[position]
      if (ids[position] === GONE || right === length) continue
      const slot = this.#find(ids[position], ids[right])
      if (this.#slots[slot + 2] * length + position !== entry) continue // the pair has changed since
      ids[position] = this.#slots[slot + 3]
      ids[right] = GONE
      next[position] = next[right]
      if (next[right] < length) previous[next[right]] = position
      offer(previous[position])
      offer(position)
    }
    return ids.filter((id) => id !== GONE)
  }

  /** The slot that holds this pair, or the free one where it belongs. */
  #find(left: number, right: number): number {
    const slots = this.#slots
    const hash = Math.imul(Math.imul(left, 0x9e3779b1) ^ right, 0x85ebca6b)
    for (let slot = (hash ^ (hash >>> 15)) << 2; ; slot += 4) {
      slot &= slots.length - 1
      if (slots[slot + 2] === 0 || (slots[slot] === left && slots[slot + 1] === right)) return slot
    }
  }
}

const GONE = -1

function push(heap: number[], value: number): void {
  let index = heap.length
  for (; index > 0 && heap[(index - 1) >> 1] > value; index = (index - 1) >> 1) heap[index] = heap[(index - 1) >> 1]
  heap[index] = value
}

function pop(heap: number[]): number {
  const least = heap[0]
  const value = heap.pop()!
  if (heap.length === 0) return least
  let index = 0
  for (let child = 1; child < heap.length; index = child, child = 2 * child + 1) {
    if (child + 1 < heap.length && heap[child + 1] < heap[child]) child++
    if (heap[child] >= value) break
    heap[index] = heap[child]
  }
  heap[index] = value
  return least
}
