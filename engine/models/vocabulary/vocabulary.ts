import { EspalierError } from "../../errors.ts"
import {
  chatTemplateOf,
  namedTokens,
  stepsOf,
  type AddedToken,
  type TokenizerConfig,
  type TokenizerFile,
} from "./files.ts"

export interface Vocabulary {
  readonly size: number
  /** Whether tokens are written as in byte-level BPE (`Ġ` for a space), or as in SentencePiece (`▁`). */
  readonly byteLevel: boolean
  readonly added: readonly AddedToken[]
  /** The added tokens that are ordinary text. */
  readonly addedText: readonly AddedToken[]
  readonly controlIds: ReadonlyMap<string, number>
  readonly controlNames: ReadonlyMap<number, string>
  readonly bytes: (id: number) => Uint8Array
  readonly byteLength: (id: number) => number
}

/** Sixteen times the largest vocabulary in use, Gemma's. */
export const MAX_VOCABULARY = 1 << 22

/** SentencePiece's token for a byte that no other token covers, such as `<0x0A>`. */
const BYTE_PIECE = /^<0x[0-9A-F]{2}>$/i

/** The character that stands for each byte in a byte-level vocabulary: itself if printable, else one past 255. */
export const BYTE_TO_UNICODE: readonly string[] = (() => {
  let spare = 256
  const printable = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(printable(byte) ? byte : spare++))
})()

const UNICODE_TO_BYTE = new Int16Array(512).fill(-1)
BYTE_TO_UNICODE.forEach((character, byte) => (UNICODE_TO_BYTE[character.charCodeAt(0)] = byte))

const NO_BYTES = new Uint8Array(0)
const utf8 = new TextEncoder()

export function readVocabulary(file: TokenizerFile, config: TokenizerConfig, ends: readonly number[]): Vocabulary {
  const added = addedTokensOf(file, config)
  const pieces = piecesOf(file, added)
  const size = pieces.length
  const controlNames = findControls(file, config, pieces, added, ends)
  const addedText = added.filter(({ id }) => !controlNames.has(id))
  const addedIds = new Set(addedText.map(({ id }) => id))
  const byteLevel =
    [...stepsOf(file.decoder), ...stepsOf(file.pre_tokenizer)].some(({ type }) => type === "ByteLevel") ||
    (!file.decoder && "Ġ" in file.model.vocab && !("▁" in file.model.vocab))

  // All tokens' bytes lie end to end: token `id` is buffer[offsets[id]..offsets[id + 1]].
  const buffer = new Uint8Array(3 * pieces.reduce((sum, piece) => sum + (piece?.length ?? 0), 0))
  const offsets = new Uint32Array(size + 1)
  for (let id = 0, end = 0; id < size; id++) {
    const piece = pieces[id]
    if (piece !== undefined && !controlNames.has(id)) {
      if (!byteLevel) end = writeSentencePiece(piece, buffer, end)
      else end = addedIds.has(id) ? writeText(piece, buffer, end) : writeByteLevel(piece, buffer, end)
    }
    offsets[id + 1] = end
  }
  const packed = buffer.slice(0, offsets[size]).buffer
  const byteLength = (id: number): number => offsets[id + 1] - offsets[id] || 0

  return {
    size,
    byteLevel,
    added,
    addedText,
    controlNames,
    controlIds: new Map(Array.from(controlNames, ([id, name]) => [name, id])),
    byteLength,
    bytes: (id) => (byteLength(id) > 0 ? new Uint8Array(packed, offsets[id], byteLength(id)) : NO_BYTES),
  }
}

function addedTokensOf(file: TokenizerFile, config: TokenizerConfig): AddedToken[] {
  const byId = new Map((file.added_tokens ?? []).map((token) => [token.id, token]))
  for (const [key, token] of Object.entries(config.added_tokens_decoder ?? {})) {
    if (!byId.has(Number(key))) byId.set(Number(key), { ...token, id: Number(key) })
  }
  return [...byId.values()]
}

function piecesOf({ model: { vocab } }: TokenizerFile, added: readonly AddedToken[]): (string | undefined)[] {
  const pieces: (string | undefined)[] = []
  const place = (piece: string, id: number): void => {
    if (!Number.isInteger(id) || id < 0 || id >= MAX_VOCABULARY) {
      const problem = `The token ${JSON.stringify(piece)} has the id ${id}; ids go from 0 to ${MAX_VOCABULARY - 1}.`
      throw new EspalierError("invalid-argument", problem)
    }
    while (pieces.length < id) pieces.push(undefined)
    pieces[id] = piece
  }
  if (Array.isArray(vocab)) vocab.forEach(([piece], id) => place(piece, id))
  else for (const piece of Object.keys(vocab)) place(piece, vocab[piece])
  for (const { content, id } of added) place(content, id)
  return pieces
}

/** Control tokens are marked special, named in the config, or added tokens that the chat template names. */
function findControls(
  file: TokenizerFile,
  config: TokenizerConfig,
  pieces: readonly (string | undefined)[],
  added: readonly AddedToken[],
  ends: readonly number[],
): Map<number, string> {
  const template = chatTemplateOf(config) ?? ""
  const controls = new Map<number, string>()
  for (const { id, content, special } of added) {
    if (special || (/[^\s▁]/.test(content) && template.includes(content))) controls.set(id, content)
  }
  for (const name of [...Object.values(namedTokens(config)), file.model.unk_token]) {
    const id = name ? pieces.lastIndexOf(name) : -1
    if (name && id >= 0) controls.set(id, name)
  }
  for (const id of ends) {
    const piece = pieces[id]
    if (piece === undefined)
      throw new EspalierError("invalid-argument", `The end token ${id} is not in the vocabulary.`)
    controls.set(id, piece)
  }
  return controls
}

function writeByteLevel(piece: string, buffer: Uint8Array, start: number): number {
  for (let index = 0; index < piece.length; index++) {
    const code = piece.charCodeAt(index)
    const byte = code < UNICODE_TO_BYTE.length ? UNICODE_TO_BYTE[code] : -1
    if (byte < 0) return writeText(piece, buffer, start)
    buffer[start + index] = byte
  }
  return start + piece.length
}

function writeSentencePiece(piece: string, buffer: Uint8Array, start: number): number {
  if (piece.length === 6 && BYTE_PIECE.test(piece)) {
    buffer[start] = parseInt(piece.slice(3, 5), 16)
    return start + 1
  }
  return writeText(piece.replaceAll("▁", " "), buffer, start)
}

function writeText(text: string, buffer: Uint8Array, start: number): number {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code > 127) return start + utf8.encodeInto(text, buffer.subarray(start)).written
    buffer[start + index] = code
  }
  return start + text.length
}
