// What the chat format puts before an append: role markers, and a thought or the sign that there is none.
import { EspalierError } from "../errors.ts"
import { childrenOf, isBareSequence, type GrammarNode } from "../grammar/nodes.ts"
import { resolveTokens } from "../matcher/token-ids.ts"
import type { Marker, Tokenizer } from "../models/tokenizer.ts"
import type { ChatRole, Role } from "../program/messages.ts"
import type { Context } from "../program/runner.ts"
import { bytesOf, symbolsOf, textOf, type InputSymbol } from "./symbols.ts"

/** The marker that precedes `grammar`, and the grammar with an opening `think` written out for this model. */
export function openTurn(
  context: Context,
  role: Role | undefined,
  written: GrammarNode,
  tokenizer: Tokenizer,
  marker = role ? roleMarker(context, role, tokenizer) : context.ids.length === 0 ? tokenizer.startTokens : [],
): { marker: Marker; grammar: GrammarNode } {
  const grammar = resolveTokens(written, tokenizer)
  if (childrenOf(grammar).length === 0) return { marker, grammar }
  const thinking = tokenizer.chat?.thinking
  const [first, ...rest] = withFirstUnwrapped(childrenOf(grammar))
  if (thinking && (role ? role === "assistant" : isAtStartOfAnswer(context, thinking.off, tokenizer))) {
    if (first?.kind === "think") {
      const toNode = (part: number | string): GrammarNode =>
        typeof part === "string"
          ? { kind: "literal", text: part }
          : { kind: "special", token: tokenizer.controlName(part)! }
      const thought = { ...first, until: tokenizer.controlName(thinking.close[0] as number) }
      const items = [...thinking.open.map(toNode), thought, ...thinking.close.map(toNode), ...rest]
      return { marker, grammar: { kind: "sequence", items } }
    }
    if (!startsWithControl(grammar, tokenizer.controlName(thinking.open[0] as number))) {
      marker = [...marker, ...thinking.off]
    }
  }

  // The prefix space waits for a turn's first text, as an empty turn has none.
  const previous = marker.at(-1) ?? context.ids.at(-1)
  const startsText = (role !== undefined || !context.turns.at(-1)?.content) && first?.kind !== "special"
  const isAfterText = typeof previous === "string" || (previous !== undefined && !tokenizer.controlName(previous))
  const isSpaced =
    startsText && !isAfterText && tokenizer.addsSpace?.(first?.kind === "literal" ? first.text : "", previous)
  return { marker: isSpaced ? [...marker, " "] : marker, grammar }
}

/** The last `retract` tokens of a context are to be replaced by this marker and text. */
export interface Rewrite {
  retract: number
  marker: Marker
  text: string
}

/**
 * Most templates show an empty thought only in the answer being written. So when a turn that the program wrote, such as
 * an example answer, is closed, it takes the template's form for history. A turn with sampled tokens stays as it is.
 */
export function rewriteAsHistory({ turns, ids, loose }: Context, tokenizer: Tokenizer): Rewrite | undefined {
  const { chat } = tokenizer
  const turn = turns.at(-1)
  if (turn?.role !== "assistant" || !chat?.thinking?.past) return undefined
  const content = bytesOf(turn.content)
  const given = loose.reduce((sum, { origin, length }) => sum + (origin === "given" ? length : 0), 0)
  if (given !== content.length) return undefined

  const openerText = chat
    .between("user", "assistant")
    .slice(-1)
    .filter((part) => typeof part === "string")
  const written = [...symbolsOfMarker([...openerText, ...chat.thinking.off], tokenizer), ...content]
  const retract = countEnding(ids, written, tokenizer)
  return retract === undefined
    ? undefined
    : { retract, marker: [...openerText, ...chat.thinking.past], text: turn.content }
}

/** How many of the last `ids` make up exactly `symbols`. Undefined if the ids end otherwise. */
function countEnding(ids: readonly number[], symbols: InputSymbol[], tokenizer: Tokenizer): number | undefined {
  let count = 0
  for (let end = symbols.length; end > 0; count++) {
    if (count === ids.length) return undefined
    const token = symbolsOf(ids[ids.length - 1 - count], tokenizer)
    end -= token.length
    if (token.some((symbol, at) => symbol !== symbols[end + at])) return undefined
  }
  return count
}

function symbolsOfMarker(marker: Marker, tokenizer: Tokenizer): InputSymbol[] {
  return marker.flatMap((part) => (typeof part === "string" ? [...bytesOf(part)] : symbolsOf(part, tokenizer)))
}

/** Whether every text of a grammar starts with this token, as where a grammar file spells out its own thought. */
function startsWithControl(grammar: GrammarNode, token: string | undefined): boolean {
  const followed = new Map<GrammarNode, boolean>()
  function starts(node: GrammarNode | undefined, rules?: Record<string, GrammarNode>): boolean {
    switch (node?.kind) {
      case "special":
        return node.token === token
      case "sequence":
        return starts(node.items.at(0), rules)
      case "select":
        return node.options.every((option) => starts(option, rules))
      case "repeat":
        return node.min > 0 && starts(node.item, rules)
      case "rules":
        return starts(node.rules[node.start], node.rules)
      case "ref": {
        const body = rules?.[node.rule]
        if (body && !followed.has(body)) followed.set(body, false).set(body, starts(body, rules))
        return body !== undefined && followed.get(body)!
      }
      default:
        return false
    }
  }
  return starts(grammar)
}

/** A `think` comes first even if it does so inside a plain `sequence`. */
function withFirstUnwrapped(items: GrammarNode[]): GrammarNode[] {
  const [first, ...rest] = items
  if (!first || !isBareSequence(first)) return items
  const [head, ...tail] = withFirstUnwrapped(childrenOf(first))
  return [head, { kind: "sequence", items: tail }, ...rest]
}

/** The markers beside a tool's turn come from the tool format. */
function roleMarker({ turns, ids }: Context, role: Role, { chat, startTokens }: Tokenizer): Marker {
  if (!chat) {
    throw new EspalierError("unsupported", `This model has no chat template, so it has no ${role} role. Use add().`)
  }
  const marker = chat.between((turns.at(-1)?.role as ChatRole | undefined) ?? null, role as ChatRole)
  // After plain text, the beginning-of-text token is there already.
  const isRepeated = ids.length > 0 && !turns.at(-1)?.role && startTokens.every((id, index) => marker[index] === id)
  return isRepeated ? marker.slice(startTokens.length) : marker
}

function isAtStartOfAnswer({ turns, ids }: Context, off: Marker, tokenizer: Tokenizer): boolean {
  const turn = turns.at(-1)
  if (turn?.role !== "assistant" || turn.content !== "") return false
  // An append that came out empty has turned thinking off all the same.
  const sign = textOf(symbolsOfMarker(off, tokenizer))
  return sign === "" || !textOf(symbolsOfMarker(ids.slice(-sign.length), tokenizer)).endsWith(sign)
}
