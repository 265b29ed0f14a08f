// What the chat format puts before an append: role markers, and a thought or the sign that there is none.
import { EspalierError } from "../errors.ts"
import { childrenOf, isBareSequence, type GrammarNode, type Role } from "../grammar/nodes.ts"
import type { Marker, Tokenizer } from "../models/tokenizer.ts"
import type { Context } from "../program/runner.ts"
import { symbolsOf, textOf } from "./symbols.ts"

/** The marker that precedes `grammar`, and the grammar with an opening `think` spelled out for this model. */
export function openTurn(
  context: Context,
  role: Role | undefined,
  grammar: GrammarNode,
  tokenizer: Tokenizer,
): { marker: Marker; grammar: GrammarNode } {
  const marker = role ? roleMarker(context, role, tokenizer) : context.ids.length === 0 ? tokenizer.startTokens : []
  const thinking = tokenizer.chat?.thinking
  const [first, ...rest] = withFirstUnwrapped(childrenOf(grammar))
  const startsAnswer = role ? role === "assistant" : isAtStartOfAnswer(context, tokenizer)
  if (!thinking || childrenOf(grammar).length === 0 || !startsAnswer) return { marker, grammar }
  if (first?.kind !== "think") return { marker: [...marker, ...thinking.off], grammar }

  const toNode = (part: number | string): GrammarNode =>
    typeof part === "string"
      ? { kind: "literal", text: part }
      : { kind: "special", token: tokenizer.controlName(part)! }
  const thought = { ...first, until: tokenizer.controlName(thinking.close[0] as number) }
  const items = [...thinking.open.map(toNode), thought, ...thinking.close.map(toNode), ...rest]
  return { marker, grammar: { kind: "sequence", items } }
}

/** A `think` comes first even if it does so inside a plain `sequence`. */
function withFirstUnwrapped(items: GrammarNode[]): GrammarNode[] {
  const [first, ...rest] = items
  if (!first || !isBareSequence(first)) return items
  const [head, ...tail] = withFirstUnwrapped(childrenOf(first))
  return [head, { kind: "sequence", items: tail }, ...rest]
}

function roleMarker({ turns, ids }: Context, role: Role, { chat, startTokens }: Tokenizer): Marker {
  if (!chat) {
    throw new EspalierError("unsupported", `This model has no chat template, so it has no ${role} role. Use add().`)
  }
  const marker = chat.between(turns.at(-1)?.role ?? null, role)
  // After plain text, the beginning-of-text token is there already.
  const isRepeated = ids.length > 0 && !turns.at(-1)?.role && startTokens.every((id, index) => marker[index] === id)
  return isRepeated ? marker.slice(startTokens.length) : marker
}

function isAtStartOfAnswer({ turns, ids }: Context, tokenizer: Tokenizer): boolean {
  const turn = turns.at(-1)
  const off = tokenizer.chat?.thinking?.off
  if (!off || turn?.role !== "assistant" || turn.content !== "") return false
  // An append that came out empty has turned thinking off all the same.
  const spelling = (parts: Marker): string =>
    parts.map((part) => (typeof part === "string" ? part : textOf(symbolsOf(part, tokenizer)))).join("")
  const sign = spelling(off)
  return sign === "" || !spelling(ids.slice(-sign.length)).endsWith(sign)
}
