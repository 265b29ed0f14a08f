import { buildTrie, type Spellings, type TokenTrie } from "../../token-trie.ts"

/** For each kind of lexeme, the tokens that can start inside one and go on past its end in any JSON text. */
const BOUNDARY_TOKENS = {
  gap: /^[ \t\n\r]+(?:["{}[\],:\d-]|(?:t|tr|tru|f|fa|fal|fals|n|nu|nul)$|(?:true|false|null)(?:$|[ \t\n\r,}\]]))/,
  number: /^[\d.eE+-]+[ \t\n\r,}\]]/,
  value: closing(/[ \t\n\r]*(?:$|[,}\]])/),
  key: closing(/[ \t\n\r]*(?:$|:(?![^]*,[^]*"[^]*"))/),
  /** Closes a key, and perhaps the next one too. */
  twoKeys: closing(/[ \t\n\r]*:[^]*,[^]*"[^]*"/),
}

export type LexemeKind = keyof typeof BOUNDARY_TOKENS

export function boundaryTokens(spellings: Spellings): Record<LexemeKind, TokenTrie> {
  const candidates = new Map<number, string>()
  const { bytes, starts } = spellings
  for (let id = 0; id + 1 < starts.length; id++) {
    if (mayCross(bytes, starts[id], starts[id + 1])) {
      candidates.set(id, String.fromCharCode(...bytes.subarray(starts[id], starts[id + 1])))
    }
  }
  const trieFor = (pattern: RegExp): TokenTrie =>
    buildTrie(spellings, Int32Array.from([...candidates.keys()].filter((id) => pattern.test(candidates.get(id)!))))
  const entries = Object.entries(BOUNDARY_TOKENS).map(([kind, pattern]) => [kind, trieFor(pattern)])
  return Object.fromEntries(entries) as Record<LexemeKind, TokenTrie>
}

/** The rest of a string and its closing quote, then `after`. */
function closing(after: RegExp): RegExp {
  return new RegExp(String.raw`^(?:[^"\\\0-\x1f]|\\.)*"${after.source}`)
}

/** A quick test that spares most of the vocabulary the patterns above. */
function mayCross(bytes: Uint8Array, from: number, end: number): boolean {
  for (let at = from; at < end; at++) {
    const byte = bytes[at]
    const isLetter = byte >= 0x80 || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a)
    if (!isLetter && (at > from || byte === 0x22)) return true
  }
  // What is left is one byte and then letters, which only " true" and its like can make cross.
  return bytes[from] <= 0x20 && end - from <= 6 && "tfn".includes(String.fromCharCode(bytes[from + 1]))
}
