/** A matrix with one row for each token of the context, which grows as it is written. */
export class Rows {
  readonly #width: number
  #data = new Float32Array(0)

  constructor(width: number) {
    this.#width = width
  }

  /** Overwrites the rows from `start` on. */
  write(start: number, rows: Float32Array): void {
    const end = start * this.#width + rows.length
    if (end > this.#data.length) {
      const grown = new Float32Array(Math.ceil(1.5 * end))
      grown.set(this.#data)
      this.#data = grown
    }
    this.#data.set(rows, start * this.#width)
  }

  /** A view of the rows from `start` to `end`, with its shape. */
  view(start: number, end: number): [Float32Array, number, number] {
    return [this.#data.subarray(start * this.#width, end * this.#width), end - start, this.#width]
  }
}
