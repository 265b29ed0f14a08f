// Text to ids, as the model's own tokenizer would have it but for two things: the ids decode to exactly the text (no
// normalising, no prefix space), and no text becomes a control token.
import { EspalierError } from "../../errors.ts"
import type { TokenizerFile } from "./files.ts"
import { Merges } from "./merges.ts"
import { BYTE_TO_UNICODE, type Vocabulary } from "./vocabulary.ts"
import { addedTokenSplitter, wordSplitter } from "./words.ts"

const CACHED_WORDS = 20_000
const LONGEST_CACHED_WORD = 64
const utf8 = new TextEncoder()

export function createEncoder(file: TokenizerFile, vocabulary: Vocabulary): (text: string) => number[] {
  // SentencePiece reads "▁" as a space, so an added token that holds one does not decode to its own content.
  const splitAdded = addedTokenSplitter(
    vocabulary.addedText.filter(({ content }) => vocabulary.byteLevel || !content.includes("▁")),
  )
  const splitWords = wordSplitter(file)
  const encodeWord = wordEncoder(file, vocabulary)
  const cache = new Map<string, number[]>()
  let fallback: ((text: string) => number[]) | undefined

  return (text) => {
    const ids: number[] = []
    for (const part of splitAdded(text)) {
      if (typeof part === "number") {
        ids.push(part)
        continue
      }
      for (const word of splitWords(part)) {
        const tokens = cache.get(word) ?? encodeWord(word)
        if (!tokens) return (fallback ??= fewestTokens(vocabulary))(text)
        if (cache.size >= CACHED_WORDS) cache.clear()
        if (word.length <= LONGEST_CACHED_WORD) cache.set(word, tokens)
        for (const id of tokens) ids.push(id)
      }
    }
    return ids
  }
}

/** Gives undefined for a word that merges cannot reach, because one of its bytes has no token of its own. */
function wordEncoder({ model }: TokenizerFile, vocabulary: Vocabulary): (word: string) => number[] | undefined {
  const { vocab } = model
  if (Array.isArray(vocab)) return () => undefined
  const { byteLevel, byteLength } = vocabulary
  const idOf = (piece: string): number | undefined => {
    const id = vocab[piece]
    return typeof id === "number" && byteLength(id) > 0 ? id : undefined
  }
  const byteIds = BYTE_TO_UNICODE.map((character, byte) =>
    idOf(byteLevel ? character : `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`),
  )

  const merges = new Merges(model.merges?.length ?? 0)
  for (const merge of model.merges ?? []) {
    const [first, second] = typeof merge === "string" ? merge.split(" ") : merge
    const [left, right, result] = [idOf(first), idOf(second), idOf(first + second)]
    if (left === undefined || right === undefined || result === undefined) continue
    // "<0x4" and "1>" must not join into the byte token for "A".
    if (byteLength(left) + byteLength(right) === byteLength(result)) merges.add(left, right, result)
  }

  const bytesOf = (text: string): (number | undefined)[] => Array.from(utf8.encode(text), (byte) => byteIds[byte])
  const characterOf = (character: string): number | (number | undefined)[] =>
    (character === "▁" ? undefined : idOf(character === " " ? "▁" : character)) ?? bytesOf(character)

  return (word) => {
    if (byteLevel && model.ignore_merges) {
      const bytes = utf8.encode(word)
      const whole = idOf(Array.from(bytes, (byte) => BYTE_TO_UNICODE[byte]).join(""))
      if (whole !== undefined && byteLength(whole) === bytes.length) return [whole]
    }
    const units = byteLevel ? bytesOf(word) : Array.from(word).flatMap(characterOf)
    return units.every((id) => id !== undefined) ? merges.apply(units) : undefined
  }
}

/** Encodes text in as few tokens as possible, for vocabularies whose merges cannot. Throws if no tokens cover it. */
function fewestTokens(vocabulary: Vocabulary): (text: string) => number[] {
  const idOfBytes = new Map<string, number>()
  const prefixes = new Set<string>()
  for (let id = 0; id < vocabulary.size; id++) {
    let key = ""
    for (const byte of vocabulary.bytes(id)) prefixes.add((key += String.fromCharCode(byte)))
    idOfBytes.set(key, id)
  }

  return (text) => {
    const bytes = new TextEncoder().encode(text)
    // For each length of prefix: how many tokens cover it, and the last of them.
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
