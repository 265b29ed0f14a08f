// Grammar files may name tokens by id, which mean something only once the model is known.
import { EspalierError } from "../errors.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { childrenOf, mapChildren, type GrammarNode, type NodeOf } from "../grammar/nodes.ts"

const MAX_LISTED_TOKENS = 10_000

const ANY_CHARACTER: GrammarNode = { kind: "regex", pattern: { source: "[^]", flags: "u" } }
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true })

/** The grammar with each of its `tokens` as this model's control tokens and text. It must be well formed. */
export function resolveTokens(node: GrammarNode, tokenizer: Tokenizer): GrammarNode {
  const hasTokens = (part: GrammarNode): boolean => part.kind === "tokens" || childrenOf(part).some(hasTokens)
  const resolved = (part: GrammarNode): GrammarNode =>
    part.kind === "tokens" ? resolve(part, tokenizer) : mapChildren(part, resolved)
  return hasTokens(node) ? resolved(node) : node
}

function resolve({ tokens, except }: NodeOf<"tokens">, tokenizer: Tokenizer): GrammarNode {
  const options = idsOf(tokens, tokenizer).map((id) => nodeOf(id, tokenizer))
  if (!except) return { kind: "select", options }
  const ordinary = options.find((option) => option.kind === "literal")
  if (ordinary) refuse(`Only a control token can be left out, and ${JSON.stringify(ordinary.text)} is text.`)
  return ANY_CHARACTER
}

function idsOf(tokens: NodeOf<"tokens">["tokens"], tokenizer: Tokenizer): number[] {
  const ids: number[] = []
  for (const token of tokens) {
    if (typeof token === "string") {
      ids.push(tokenizer.controlId(token) ?? refuse(`This model has no control token ${token}.`))
      continue
    }
    const [from, to] = token
    if (to >= tokenizer.size) refuse(`This model has no token ${to}: its last is ${tokenizer.size - 1}.`)
    if (ids.length + to - from >= MAX_LISTED_TOKENS) {
      throw new EspalierError(
        "limit",
        `A grammar may list ${MAX_LISTED_TOKENS.toLocaleString("en")} tokens in a place.`,
      )
    }
    for (let id = from; id <= to; id++) ids.push(id)
  }
  return ids
}

function nodeOf(id: number, tokenizer: Tokenizer): GrammarNode {
  const token = tokenizer.controlName(id)
  if (token !== undefined) return { kind: "special", token }
  try {
    return { kind: "literal", text: decoder.decode(tokenizer.bytes(id)) }
  } catch {
    return refuse(`Token ${id} is only part of a character, so a grammar cannot ask for it.`)
  }
}

function refuse(message: string): never {
  throw new EspalierError("unsupported", message)
}
