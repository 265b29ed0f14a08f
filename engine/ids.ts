import { toHex } from "./text.ts"

/** Sixteen random hexadecimal digits. `randomUUID` is missing from pages served over plain HTTP. */
export function createId(): string {
  return toHex(crypto.getRandomValues(new Uint8Array(8)))
}

/** A 53-bit hash, to tell contents apart and to derive seeds. It is no defence against a forger. */
export function hash(text: string): number {
  let [low, high] = [0x811c9dc5, 0x2545f491]
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x9e3779b1)
    low ^= low >>> 15
    high = Math.imul(high ^ low, 0x85ebca6b)
    high ^= high >>> 13
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0)
}
