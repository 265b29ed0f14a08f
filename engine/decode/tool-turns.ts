// Tool use on a back end: the list of tools, a turn in which the model may call them, and given calls and results.
import { EspalierError } from "../errors.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import type { Backend } from "../models/backend.ts"
import type { Marker, Tokenizer } from "../models/tokenizer.ts"
import { CALL_ID, type CallField, type ToolFormat } from "../models/tool-format.ts"
import { messagesOf } from "../program/fold.ts"
import { callId, callsIn, type Message, type ToolCall } from "../program/messages.ts"
import type { AppendRequest, Context } from "../program/runner.ts"
import { argumentsOf, asFunction, callable, INPUT_KEY, MAX_CALLS, takesObject } from "../program/tool-use.ts"
import type { ToolChoice, ToolDefinition } from "../program/tool-use.ts"
import { emptyAppend, type Appended, type Span, type Token, type TokenEdit } from "../program/trace.ts"
import { escapeRegex } from "../text.ts"
import { checkRoom } from "./read-logits.ts"
import { TraceRecorder } from "./recorder.ts"
import { TokenBuffer } from "./token-buffer.ts"
import { openTurn } from "./turns.ts"

const CAPTURES: Record<CallField, string> = { name: "tool name", arguments: "tool arguments", id: "tool call id" }

/**
 * Lays the conversation out as the template does with these tools. That may change any marker, and so the segment has
 * edits: the tokens between them stay, with all that the trace knows of them.
 */
export function listTools(context: Context, tools: ToolDefinition[], backend: Backend): Appended {
  const { tokenizer } = backend
  const { chat } = tokenizer
  const markers = formatOf(tokenizer).markers(messagesOf(context.turns), tools.map(asFunction))
  const before = context.tokens!.map((token, index): Token => ({ ...token, id: context.ids[index] }))
  const texts = textsOf(context.turns, before, tokenizer)
  const buffer = new TokenBuffer({ turns: [], ids: [], loose: [] }, tokenizer)
  const recorder = new TraceRecorder(buffer, tokenizer)

  for (const [index, text] of texts.entries()) {
    const [first] = text
    let marker = first === chat?.thinking?.open[0] ? withoutThought(markers[index], tokenizer) : markers[index]
    const last = marker.at(-1)
    const isSpaced = context.turns[index].role === "assistant" && typeof first === "string" && first.startsWith(" ")
    // The model wrote the space that the template puts before an answer.
    if (isSpaced && typeof last === "string") marker = marker.with(-1, last.replace(/ $/, ""))
    buffer.writeMarker(marker)
    for (const piece of text) {
      if (typeof piece === "string") buffer.writeText(piece, "given")
      else buffer.write(tokenizer.controlName(piece)!, "given")
    }
  }
  buffer.tokenize()
  checkRoom(backend, buffer.ids.length)
  const edits = editsBetween(before, recorder.delta()?.tokens ?? [])
  const keepsEnd = edits.every(({ at, remove }) => at + remove < before.length)
  return emptyAppend({ tools, edits, loose: keepsEnd ? shorter(context.loose, buffer.loose()) : buffer.loose() })
}

/** Whether an append opens a turn that may have calls, or that is or follows a call or a result. */
export function hasToolUse({ context, role, choice, message }: AppendRequest): boolean {
  return Boolean(role && (choice ?? message ?? context.turns.at(-1)?.message))
}

/** As `openTurn`, for such a turn. */
export function openToolTurn(request: AppendRequest, tokenizer: Tokenizer): { marker: Marker; grammar: GrammarNode } {
  const { context, role, grammar, choice, message } = request
  const format = formatOf(tokenizer)
  // What stands between two turns never depends on those before the last question.
  const start = context.turns.findLastIndex((turn) => turn.role === "user")
  const recent = messagesOf(context.turns.slice(Math.max(0, start)))
  if (message || role !== "assistant") {
    // A turn that is followed by its results has the form that it will keep.
    const results = callsIn([message]).map(({ id }): Message => ({ role: "tool", content: "", tool_call_id: id }))
    const marker = format.markers([...recent, message ?? { role: role!, content: "" }, ...results])[recent.length]
    return {
      marker,
      grammar: message ? sequence(format.write(message).map((piece) => toNode(piece, tokenizer))) : grammar,
    }
  }

  const marker = withoutThought(format.markers(recent).at(-1)!, tokenizer)
  if (!choice)
    return openTurn(
      context,
      role,
      grammar,
      tokenizer,
      [...marker, format.beforeAnswer].filter((piece) => piece !== ""),
    )
  const [answer] = childrenOf(grammar)
  return {
    marker: [...marker, ...(tokenizer.chat!.thinking?.off ?? [])],
    grammar: replyGrammar(answer, callable(context.tools!, choice), choice, tokenizer),
  }
}

/** Reads the calls, if the model made any, from the spans that `replyGrammar` named. */
export function withCalls(segment: Appended, { turns, tools }: Context, tokenizer: Tokenizer): Appended {
  const captured = (capture: string): string[] =>
    segment.spans.filter(({ name }) => name === capture).map(({ from, to }) => segment.text.slice(from, to))
  const [names, inputs, ids, [words = ""]] = [CAPTURES.name, CAPTURES.arguments, CAPTURES.id, "answer"].map(captured)
  if (names.length === 0) return segment

  const earlier = callsIn(turns.map(({ message }) => message)).length
  const tool_calls = names.map((name, index): ToolCall => {
    const tool = tools!.find((each) => each.name === name)!
    const value = tool.parameters.kind === "json" ? inputs[index] : JSON.stringify(inputs[index])
    const args = takesObject(tool) ? value : `{"${INPUT_KEY}": ${value}}`
    return { id: ids[index] ?? callId(earlier + index), type: "function", function: { name, arguments: args } }
  })
  const { afterText } = formatOf(tokenizer)
  const content = afterText && words.endsWith(afterText) ? words.slice(0, -afterText.length) : words
  return { ...withoutCaptures(segment), message: { role: "assistant", content, tool_calls } }
}

/** The fields of calls are no variables of the program, and what the model says before them is no answer. */
export function withoutCaptures(segment: Appended): Appended {
  return { ...segment, spans: segment.spans.map(({ name: _, listAppend: __, ...span }): Span => span) }
}

/** An answer, or calls of these tools. `answer` is a `gen`, whose options hold for the calls too. */
function replyGrammar(
  answer: GrammarNode,
  tools: ToolDefinition[],
  choice: ToolChoice,
  tokenizer: Tokenizer,
): GrammarNode {
  const { open, call, separator, close, afterText, beforeAnswer } = formatOf(tokenizer)
  const { kind: _, name: __, stops: ___, maxTokens, ...sampling } = answer as GrammarNode & { kind: "gen" }
  const nodes = (marker: Marker): GrammarNode[] => marker.map((piece) => toNode(piece, tokenizer))
  const words = sequence([...nodes([beforeAnswer]), unlike(open, answer)])
  if (tools.length === 0) return sequence([words])

  const fieldsOf = (tool: ToolDefinition): Record<CallField, GrammarNode[]> => {
    const args = { ...sequence([argumentsOf(tool)]), name: CAPTURES.arguments, maxTokens }
    const quote = tool.parameters.kind === "json" ? "" : '"'
    return {
      name: [{ ...sequence(nodes([tool.name])), name: CAPTURES.name }],
      arguments: takesObject(tool) ? [args] : [...nodes([`{"${INPUT_KEY}": ${quote}`]), args, ...nodes([`${quote}}`])],
      id: [{ kind: "regex", pattern: { source: CALL_ID.source, flags: "" }, name: CAPTURES.id }],
    }
  }
  const options = tools.map((tool) =>
    sequence(call.flatMap((piece) => (typeof piece === "object" ? fieldsOf(tool)[piece.field] : nodes([piece])))),
  )
  const item: GrammarNode = { kind: "select", options }
  const several: GrammarNode =
    separator && typeof choice === "string"
      ? { kind: "repeat", item, min: 1, max: MAX_CALLS, separator: sequence(nodes(separator)) }
      : item
  const calls = { ...sequence([...nodes(open), several, ...nodes(close)]), ...sampling }
  if (choice !== "auto") return sequence([calls])
  return afterText === undefined || beforeAnswer
    ? sequence([{ kind: "select", options: [calls, words], ...sampling }])
    : sequence([answer, { kind: "repeat", item: calls, min: 0, max: 1 }])
}

/** Where no control token opens a call, an answer must not start as one does, or the names would be unconstrained. */
function unlike(open: Marker, answer: GrammarNode): GrammarNode {
  const opening = open.find((piece) => typeof piece === "number" || piece.trim())
  if (typeof opening !== "string") return answer
  const [start] = /\S+/.exec(opening)!
  return { ...answer, kind: "gen", pattern: { source: `(?!\\s*${escapeRegex(start)})[^]+`, flags: "u" } }
}

function formatOf({ chat }: Tokenizer): ToolFormat {
  if (chat?.tools) return chat.tools
  throw new EspalierError(
    "unsupported",
    "This model's chat template has no format for tool calls with JSON arguments. Use react(), which needs none.",
  )
}

function withoutThought(marker: Marker, { chat }: Tokenizer): Marker {
  const at = chat?.thinking ? marker.lastIndexOf(chat.thinking.open[0]) : -1
  return at < 0 ? marker : marker.slice(0, at)
}

/** The text of each turn, with the control tokens in it by id. Only the tokens tell those from their names. */
function textsOf(turns: Context["turns"], tokens: Token[], tokenizer: Tokenizer): Marker[] {
  const controls = [...withOffsets(tokens)].filter(({ token }) => token.text && tokenizer.controlName(token.id!))
  let [start, next] = [0, 0]
  return turns.map(({ content }) => {
    const text: Marker[number][] = []
    let from = 0
    for (; controls[next]?.offset < start + content.length; next++) {
      const { token, offset } = controls[next]
      text.push(content.slice(from, offset - start), token.id!)
      from = offset - start + token.text.length
    }
    start += content.length
    return [...text, content.slice(from)].filter((piece) => piece !== "")
  })
}

/** Both have the same text. A token that has some of it in the same place stays, and so do those beside it that agree. */
function editsBetween(before: Token[], after: Token[]): TokenEdit[] {
  const old = [...withOffsets(before)]
  const byOffset = new Map(old.flatMap(({ token, offset }, index) => (token.text ? [[offset, index]] : [])))
  const same = (a: Token, b: Token): boolean => a.id === b.id && a.text === b.text
  const edits: TokenEdit[] = []
  let at = 0
  let tokens: Token[] = []
  const replaceUpTo = (end: number): void => {
    while (at < end && tokens.length > 0 && same(before[end - 1], tokens.at(-1)!))
      [end, tokens.length] = [end - 1, tokens.length - 1]
    let kept = 0
    while (at + kept < end && kept < tokens.length && same(before[at + kept], tokens[kept])) kept++
    if (at + kept < end || kept < tokens.length)
      edits.push({ at: at + kept, remove: end - at - kept, tokens: tokens.slice(kept) })
  }

  let covering = 0
  for (const { token, offset } of withOffsets(after)) {
    covering = byOffset.get(offset) ?? covering
    if (token.text && byOffset.has(offset) && same(before[covering], token)) {
      replaceUpTo(covering)
      ;[at, tokens] = [covering + 1, []]
      continue
    }
    while (old[covering + 1]?.offset <= offset) covering++
    tokens.push(token.text ? { ...token, origin: before[covering].origin } : token)
  }
  replaceUpTo(before.length)
  return edits
}

function* withOffsets(tokens: Token[]): Generator<{ token: Token; offset: number }> {
  let offset = 0
  for (const token of tokens) {
    yield { token, offset }
    offset += token.text.length
  }
}

/** Sampled tokens at the end of the context stay final, and the markers that have gone are loose no more. */
function shorter(a: Context["loose"], b: Context["loose"]): Context["loose"] {
  const size = (loose: Context["loose"]): number => loose.reduce((sum, { length }) => sum + length, 0)
  return size(a) <= size(b) ? a : b
}

function toNode(piece: Marker[number], tokenizer: Tokenizer): GrammarNode {
  return typeof piece === "string"
    ? { kind: "literal", text: piece }
    : { kind: "special", token: tokenizer.controlName(piece)! }
}

function sequence(items: GrammarNode[]): GrammarNode & { kind: "sequence" } {
  return { kind: "sequence", items: items.filter((item) => item.kind !== "literal" || item.text !== "") }
}
