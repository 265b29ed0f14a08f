import { SplitPreTokenizer } from "@huggingface/tokenizers"
import { stepsOf, type AddedToken, type PipelineStep, type TokenizerFile } from "./files.ts"

/** Cuts text into the words within which merges apply. No character is added, changed or lost. */
export function wordSplitter(file: TokenizerFile): (text: string) => string[] {
  const patterns = stepsOf(file.pre_tokenizer).flatMap((step) => patternOf(step) ?? [])
  return (text) => patterns.reduce((words, pattern) => words.flatMap((word) => isolate(word, pattern)), [text])
}

/** Cuts text at added tokens, the longest first, and gives those as ids. */
export function addedTokenSplitter(tokens: readonly AddedToken[]): (text: string) => (string | number)[] {
  const root: AddedTokenNode = { children: new Map() }
  for (const { id, content } of tokens) {
    let branch = root
    for (const unit of content.split("")) {
      if (!branch.children.has(unit)) branch.children.set(unit, { children: new Map() })
      branch = branch.children.get(unit)!
    }
    branch.id = id
  }

  return (text) => {
    const parts: (string | number)[] = []
    let taken = 0
    for (let start = 0; start < text.length; start = Math.max(start + 1, taken)) {
      let longest: { id: number; end: number } | undefined
      let branch = root.children.get(text[start])
      for (let end = start + 1; branch; branch = branch.children.get(text[end++])) {
        if (branch.id !== undefined) longest = { id: branch.id, end }
      }
      if (!longest) continue
      if (start > taken) parts.push(text.slice(taken, start))
      parts.push(longest.id)
      taken = longest.end
    }
    if (taken < text.length) parts.push(text.slice(taken))
    return parts
  }
}

interface AddedTokenNode {
  id?: number
  children: Map<string, AddedTokenNode>
}

const GPT2_WORDS = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

function patternOf(step: PipelineStep): RegExp | undefined {
  switch (step.type) {
    case "ByteLevel":
      return step.use_regex === false ? undefined : fromOniguruma(GPT2_WORDS)
    case "Digits":
      return step.individual_digits ? /\p{N}/gu : /\p{N}+/gu
    case "Metaspace":
      return step.split === false ? undefined : / [^ ]*/g
    case "Split":
      // Gemma splits at the string " ", but only after its normaliser has replaced every one.
      return step.pattern?.Regex === undefined ? undefined : fromOniguruma(step.pattern.Regex)
    default:
      return undefined
  }
}

/** Tokenizer files use Oniguruma's dialect, which the library knows how to translate. */
function fromOniguruma(source: string): RegExp {
  return new SplitPreTokenizer({ type: "Split", pattern: { Regex: source }, behavior: "Isolated", invert: false })
    .pattern!
}

/** Every match, and every stretch between matches. */
function isolate(text: string, pattern: RegExp): string[] {
  const words: string[] = []
  let taken = 0
  pattern.lastIndex = 0
  for (let match = pattern.exec(text); match?.[0]; match = pattern.exec(text)) {
    if (match.index > taken) words.push(text.slice(taken, match.index))
    words.push(match[0])
    taken = pattern.lastIndex
  }
  if (taken < text.length) words.push(text.slice(taken))
  return words
}
