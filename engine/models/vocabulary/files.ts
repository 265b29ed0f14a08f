/** The parts of tokenizer.json that we read. Only the vocabulary is required. */
export interface TokenizerFile {
  model: {
    /** Pieces with their ids, or, for Unigram, pieces with their scores in the order of their ids. */
    vocab: Record<string, number> | [string, number][]
    merges?: (string | [string, string])[]
    /** Whether a word that is a token already is taken whole. */
    ignore_merges?: boolean
    unk_token?: string | null
  }
  added_tokens?: AddedToken[] | null
  normalizer?: PipelineStep | null
  pre_tokenizer?: PipelineStep | null
  post_processor?: PipelineStep | null
  decoder?: PipelineStep | null
}

export interface AddedToken {
  id: number
  content: string
  special?: boolean
  /** It swallows the whitespace on its left. */
  lstrip?: boolean
  rstrip?: boolean
  normalized?: boolean
}

/** One stage of a normalizer, pre-tokenizer, post-processor or decoder, or a sequence of them. */
export interface PipelineStep {
  type: string
  normalizers?: PipelineStep[]
  pretokenizers?: PipelineStep[]
  processors?: PipelineStep[]
  decoders?: PipelineStep[]
  pattern?: { Regex?: string; String?: string }
  use_regex?: boolean
  individual_digits?: boolean
  split?: boolean
  prepend?: string
  prepend_scheme?: string
  add_prefix_space?: boolean
  single?: { SpecialToken?: { id: string } }[]
}

type TokenName = string | { content: string } | null

/** The parts of tokenizer_config.json that we read. */
export interface TokenizerConfig {
  chat_template?: string | { name: string; template: string }[] | null
  add_bos_token?: boolean
  added_tokens_decoder?: Record<string, Omit<AddedToken, "id">>
  bos_token?: TokenName
  eos_token?: TokenName
  pad_token?: TokenName
  unk_token?: TokenName
}

/** The token names that a chat template sees as variables. Empty where the model has no such token. */
export type NamedTokens = Record<"bos_token" | "eos_token" | "pad_token" | "unk_token", string>

export function namedTokens(config: TokenizerConfig): NamedTokens {
  const nameOf = (name: TokenName | undefined): string => (typeof name === "string" ? name : (name?.content ?? ""))
  return {
    bos_token: nameOf(config.bos_token),
    eos_token: nameOf(config.eos_token),
    pad_token: nameOf(config.pad_token),
    unk_token: nameOf(config.unk_token),
  }
}

/** Some models have a second template, named `tool_use`. */
export function chatTemplateOf({ chat_template: template }: TokenizerConfig, use = "default"): string | undefined {
  if (!Array.isArray(template)) return template || undefined
  const named = (wanted: string): string | undefined => template.find(({ name }) => name === wanted)?.template
  return named(use) ?? named("default") ?? template[0]?.template
}

export function stepsOf(step: PipelineStep | null | undefined): PipelineStep[] {
  if (!step) return []
  return (step.normalizers ?? step.pretokenizers ?? step.processors ?? step.decoders)?.flatMap(stepsOf) ?? [step]
}
