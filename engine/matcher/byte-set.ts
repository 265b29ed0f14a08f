/** A set of byte values: bit `byte & 31` of word `byte >>> 5`, in eight words. Never changed once it is shared. */
export type ByteSet = number[]

export const noBytes = (): ByteSet => [0, 0, 0, 0, 0, 0, 0, 0]

export const ALL_BYTES: ByteSet = noBytes().fill(-1)

export const SINGLE_BYTES: ByteSet[] = Array.from({ length: 256 }, (_, byte) => addByte(noBytes(), byte))

export function addByte(set: ByteSet, byte: number): ByteSet {
  set[byte >>> 5] |= 1 << byte
  return set
}

/** Adds the bytes `from` to `to`, inclusive. */
export function addRange(set: ByteSet, from: number, to: number): ByteSet {
  for (let word = from >>> 5; word <= to >>> 5; word++) {
    const [low, high] = [Math.max(from - word * 32, 0), Math.min(to - word * 32, 31)]
    set[word] |= (-1 << low) & (-1 >>> (31 - high))
  }
  return set
}

export function addBytes(set: ByteSet, more: ByteSet): ByteSet {
  for (let word = 0; word < 8; word++) set[word] |= more[word]
  return set
}

export function hasByte(set: ByteSet, byte: number): boolean {
  return (set[byte >>> 5] & (1 << byte)) !== 0
}

export function listBytes(set: ByteSet): number[] {
  const bytes: number[] = []
  for (let word = 0; word < 8; word++) {
    for (let bits = set[word]; bits !== 0; bits &= bits - 1) bytes.push(word * 32 + 31 - Math.clz32(bits & -bits))
  }
  return bytes
}
