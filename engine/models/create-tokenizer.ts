import { EspalierError } from "../errors.ts"
import { deriveChatFormat } from "./chat-format.ts"
import type { ChatFormat, Tokenizer } from "./tokenizer.ts"
import { createEncoder } from "./vocabulary/encoder.ts"
import { chatTemplateOf, namedTokens, stepsOf, type TokenizerConfig, type TokenizerFile } from "./vocabulary/files.ts"
import { TokenSpacing } from "./vocabulary/spacing.ts"
import { readVocabulary, type Vocabulary } from "./vocabulary/vocabulary.ts"

export interface TokenizerOptions {
  /** More ids that end the model's text, such as `eos_token_id` in its generation_config.json. */
  endTokens?: readonly number[]
}

/** A tokenizer from a model's tokenizer.json and tokenizer_config.json, parsed. */
export function createTokenizer(json: object, config: object = {}, options: TokenizerOptions = {}): Tokenizer {
  const file = json as TokenizerFile
  const settings = (config ?? {}) as TokenizerConfig
  if (typeof file?.model?.vocab !== "object" || file.model.vocab === null) {
    throw new EspalierError("invalid-argument", "This is not a parsed tokenizer.json: it has no model.vocab.")
  }
  const givenEnds = options.endTokens ?? []
  const vocabulary = readVocabulary(file, settings, givenEnds)
  const { size, controlIds, controlNames } = vocabulary
  const template = chatTemplateOf(settings)
  const named = namedTokens(settings)
  const spacing = new TokenSpacing(file, vocabulary.added)

  // A matcher needs neither of these, and together they cost more than all the rest.
  const encoder = once(() => createEncoder(file, vocabulary))
  const sources = template === undefined ? undefined : { chat: template, tools: chatTemplateOf(settings, "tool_use")! }
  const chat = once(() => sources && deriveChatFormat(sources, named, controlIds, spacing))
  const endTokens = once(() => {
    const ends = [...givenEnds, controlIds.get(named.eos_token), chat()?.turnCloser]
    return [...new Set(ends.filter((id) => id !== undefined))]
  })

  return {
    size,
    startTokens: startTokensOf(file, settings, vocabulary),
    get endTokens(): readonly number[] {
      return endTokens()
    },
    get chat(): ChatFormat | undefined {
      return chat()?.format
    },
    encode: (text) => encoder()(text),
    addsSpace: (text, previous) => spacing.addsSpace(text, previous),
    bytes: vocabulary.bytes,
    controlName: (id) => controlNames.get(id),
    controlId: (name) => controlIds.get(name),
  }
}

/** Models say in one of three places that their text has an opening token. */
function startTokensOf(file: TokenizerFile, config: TokenizerConfig, { controlIds }: Vocabulary): number[] {
  if (config.add_bos_token === false) return []
  const first = stepsOf(file.post_processor).find((step) => step.type === "TemplateProcessing")?.single?.[0]
  const configured = config.add_bos_token || chatTemplateOf(config)?.includes("bos_token")
  const id = controlIds.get(first?.SpecialToken?.id ?? (configured ? namedTokens(config).bos_token : ""))
  return id === undefined ? [] : [id]
}

function once<T>(compute: () => T): () => T {
  let kept: { value: T } | undefined
  return () => (kept ??= { value: compute() }).value
}
