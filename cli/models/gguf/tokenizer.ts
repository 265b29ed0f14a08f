// The vocabulary and the chat template come from the file's metadata. Text is encoded by llama.cpp itself, which knows
// the word splitting of every model that it runs.
import { EspalierError } from "../../../engine/errors.ts"
import { createTokenizer } from "../../../engine/models/create-tokenizer.ts"
import type { Tokenizer } from "../../../engine/models/tokenizer.ts"
import type { AddedToken, TokenizerConfig, TokenizerFile } from "../../../engine/models/vocabulary/files.ts"
import { BYTE_TO_UNICODE } from "../../../engine/models/vocabulary/vocabulary.ts"
import type { GgufMetadata } from "./header.ts"
import type { LlamaModel } from "./llama-cpp.ts"

/** For loading a model: llama.cpp must add no space of its own. The decoder adds it where the model expects one. */
export const NO_PREFIX_SPACE = { tokenizer: { ggml: { add_space_prefix: false } } }

/** Throws unless the file is a model that continues text. */
export function checkGenerates(path: string, metadata: GgufMetadata): void {
  const kind = metadata.get("tokenizer.ggml.model")
  const architecture = String(metadata.get("general.architecture"))
  const problem = !Array.isArray(metadata.get("tokenizer.ggml.tokens"))
    ? "has no vocabulary. It may be an adapter, an image projector or an image model"
    : kind === "bert" || kind === "t5" || metadata.get(`${architecture}.attention.causal`) === false
      ? `is a ${architecture} model, which does not continue text`
      : undefined
  if (problem) throw new EspalierError("model", `${path} ${problem}.`)
}

/** `model` must have been loaded with `NO_PREFIX_SPACE`. */
export function ggufTokenizer(metadata: GgufMetadata, model: LlamaModel): Tokenizer {
  const kind = metadata.get("tokenizer.ggml.model")
  const pieces = metadata.get("tokenizer.ggml.tokens") as string[]
  const added: AddedToken[] = []
  const vocab = pieces.map((piece, id): [string, number] => {
    const { control, unknown, unused, userDefined, lstrip, rstrip } = model.getTokenAttributes(id)
    const special = control || unknown
    if (special || userDefined) added.push({ id, content: piece, special, lstrip, rstrip })
    return [unused ? "" : kind === "rwkv" ? unescapeRwkv(piece) : piece, 0]
  })
  const addsSpace = metadata.get("tokenizer.ggml.add_space_prefix") ?? kind === "llama"
  const file: TokenizerFile = {
    model: { vocab },
    added_tokens: added,
    normalizer: addsSpace ? { type: "Prepend", prepend: "▁" } : null,
    decoder: { type: kind === "gpt2" || kind === "rwkv" ? "ByteLevel" : "Metaspace" },
  }
  const { bos, eos, shouldPrependBosToken } = model.tokens
  const config: TokenizerConfig = {
    chat_template: metadata.get("tokenizer.chat_template") as string | undefined,
    add_bos_token: shouldPrependBosToken,
    bos_token: pieces[bos ?? -1],
    eos_token: pieces[eos ?? -1],
  }
  const endTokens = [...pieces.keys()].filter((id) => model.isEogToken(id))
  const tokenizer = createTokenizer(file, config, { endTokens })
  return Object.assign(tokenizer, { encode: exactEncoder(model, { ...tokenizer }, added) })
}

/**
 * llama.cpp's ids, wherever they spell the text exactly. They do not for the name of a token such as `<think>`, which
 * has to stay text, nor for SentencePiece's "▁". So the text is cut inside those, and at worst `plain` encodes a part.
 */
function exactEncoder(model: LlamaModel, plain: Tokenizer, added: AddedToken[]): Tokenizer["encode"] {
  const names = added.filter(({ id, special }) => !special && plain.controlName(id) !== undefined)
  const cutsBefore = names.map(({ content }) => {
    const characters = Array.from(content, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`)
    return `(?<=${characters.slice(0, -1).join("")})(?=${characters.at(-1)})`
  })
  const cuts = new RegExp(cutsBefore.join("|") || "$^", "u")

  function spelled(text: string): number[] | undefined {
    const ids = model.tokenize(text)
    return Buffer.concat(ids.map((id) => plain.bytes(id))).equals(Buffer.from(text)) ? ids : undefined
  }
  const encodePart = (text: string): number[] =>
    spelled(text) ?? text.split(/(▁)/).flatMap((part) => spelled(part) ?? plain.encode(part))
  return (text) => spelled(text) ?? text.split(cuts).flatMap(encodePart)
}

/** RWKV writes a token's bytes with Python's escapes. */
function unescapeRwkv(piece: string): string {
  const bytes = piece.replace(/\\(x..|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : ({ n: "\n", r: "\r", t: "\t" }[code] ?? code),
  )
  return Array.from(Buffer.from(bytes, "latin1"), (byte) => BYTE_TO_UNICODE[byte]).join("")
}
