import { bytesOf } from "../decode/symbols.ts"
import type { Tokenizer } from "../models/tokenizer.ts"

export const END_TOKEN = 256
const END_NAME = "<end>"

/**
 * Stands in for a server's tokenizer, which is not known. It numbers the server's tokens as they come, and cuts
 * other text into pieces of about a token's length. Its ids mean nothing outside one append.
 */
export class PlaceholderTokenizer implements Tokenizer {
  readonly endTokens = [END_TOKEN]
  readonly startTokens = []
  readonly #tokenBytes = [
    ...Array.from({ length: 256 }, (_, byte) => Uint8Array.of(byte)),
    new Uint8Array(),
  ] as Uint8Array[]
  readonly #ids = new Map([["", END_TOKEN]])

  get size(): number {
    return this.#tokenBytes.length
  }

  idOf(text: string): number {
    if (!this.#ids.has(text)) this.#ids.set(text, this.#tokenBytes.push(bytesOf(text)) - 1)
    return this.#ids.get(text)!
  }

  encode(text: string): number[] {
    return Array.from(text.matchAll(/ ?(?:[a-z]{1,8}|\d{1,3}|[!-/:-@[-`{-~]{1,3}|\S)|\n+|\s/giu), ([piece]) =>
      this.idOf(piece),
    )
  }

  bytes(id: number): Uint8Array {
    return this.#tokenBytes[id]
  }

  controlName(id: number): string | undefined {
    return id === END_TOKEN ? END_NAME : undefined
  }

  controlId(): undefined {
    return undefined
  }
}
