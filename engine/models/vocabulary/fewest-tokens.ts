import { EspalierError } from "../../errors.ts"
import type { Vocabulary } from "./vocabulary.ts"

/** The last resort where merges fail: any spelling at all, the shortest. Throws if there is none. */
export function fewestTokens(vocabulary: Vocabulary): (text: string) => number[] {
  const idOfBytes = new Map<string, number>()
  const prefixes = new Set<string>()
  for (let id = 0; id < vocabulary.size; id++) {
    let key = ""
    for (const byte of vocabulary.bytes(id)) prefixes.add((key += String.fromCharCode(byte)))
    idOfBytes.set(key, id)
  }

  return (text) => {
    const bytes = new TextEncoder().encode(text)
    // For each length of prefix: how many tokens spell it, and the last of them.
    const counts = new Float64Array(bytes.length + 1).fill(Infinity, 1)
    const lastIds = new Int32Array(bytes.length + 1)
    for (let start = 0; start < bytes.length; start++) {
      if (counts[start] === Infinity) continue
      for (let end = start + 1, key = ""; end <= bytes.length; end++) {
        key += String.fromCharCode(bytes[end - 1])
        if (!prefixes.has(key)) break
        const id = idOfBytes.get(key)
        if (id === undefined || counts[start] + 1 >= counts[end]) continue
        counts[end] = counts[start] + 1
        lastIds[end] = id
      }
    }

    const reached = counts.findLastIndex((count) => count < Infinity)
    if (reached < bytes.length) throw unspellable(bytes, reached)
    const ids: number[] = []
    for (let end = bytes.length; end > 0; end -= vocabulary.byteLength(lastIds[end])) ids.push(lastIds[end])
    return ids.reverse()
  }
}

function unspellable(bytes: Uint8Array, position: number): EspalierError {
  let start = position
  while ((bytes[start] & 0xc0) === 0x80) start--
  const [character] = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start, start + 4))
  const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")
  return new EspalierError(
    "unspellable",
    `This model's vocabulary cannot spell the character ${JSON.stringify(character)} (U+${code}).`,
  )
}
