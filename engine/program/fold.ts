// The pure fold from segments to what a state holds. A snapshot shares all but its last segment's share with its
// parent, so a chain of any length takes linear memory. Arrays and strings are put together only when asked for.
import { parseCaptured } from "../grammar/exact-json.ts"
import { isOnlyText, type GrammarNode } from "../grammar/nodes.ts"
import { locateQuote } from "../grammar/quote.ts"
import { copyPlain } from "./copy-plain.ts"
import type { Message } from "./messages.ts"
import type { AppendRequest, Context } from "./runner.ts"
import type { ToolDefinition } from "./tool-use.ts"
import { applyEdits } from "./trace.ts"
import type { Appended, LooseBytes, Role, Segment, SpanInfo, Token } from "./trace.ts"

export interface Snapshot {
  readonly transcript: Prompt
  readonly writes: Stack<Write>
  /** The blocks that are open, each with the transcript as it found it. */
  readonly blocks: Stack<{ name?: string; hidden: boolean; before: Prompt }>
}

/** All that the model sees, and so all that a hidden block takes back. */
interface Prompt {
  /** `role` opens a turn. */
  readonly pieces: Stack<{ role?: Role; text: string; message?: Message }>
  /** That of the open turn. */
  readonly role: Role | null
  readonly tokens: Stack<Token>
  readonly loose: LooseBytes[]
  readonly tools?: ToolDefinition[]
}

/** A change to a variable. `read` makes a fresh value each time, so no caller can alter a state through it. */
type Write = { name: string; read?: () => unknown; listAppend?: boolean; info?: SpanInfo }

type Stack<Item> = { readonly top: Item; readonly rest: Stack<Item>; readonly size: number } | null

export const EMPTY: Snapshot = {
  transcript: { pieces: null, role: null, tokens: null, loose: [] },
  writes: null,
  blocks: null,
}

export function fold(snapshot: Snapshot, segment: Segment): Snapshot {
  switch (segment.kind) {
    case "append":
      return foldAppend(snapshot, segment)
    case "set":
      return {
        ...snapshot,
        writes: push(snapshot.writes, { name: segment.name, read: () => copyPlain(segment.value) }),
      }
    case "remove":
      return { ...snapshot, writes: push(snapshot.writes, { name: segment.name }) }
    case "open": {
      const block = { name: segment.name, hidden: segment.hidden, before: snapshot.transcript }
      return { ...snapshot, blocks: push(snapshot.blocks, block) }
    }
    case "close":
      return foldClose(snapshot)
    case "note":
      return snapshot
  }
}

export function textOf({ transcript }: Snapshot): string {
  return textSince(transcript, 0)
}

export function turnsOf({ transcript }: Snapshot): Context["turns"] {
  const turns: Context["turns"] = []
  for (const { role, text, message } of itemsOf(transcript.pieces)) {
    const last = turns.at(-1)
    if (role || !last) turns.push({ role: role ?? null, content: text, ...(message && { message }) })
    else {
      last.content += text
      if (last.message) last.message = { ...last.message, content: last.message.content + text }
    }
  }
  return turns
}

/** Text from before any role is in no message. */
export function messagesOf(turns: Context["turns"]): Message[] {
  return turns.flatMap(({ role, content, message }) => message ?? (role ? { role, content } : []))
}

export function tokensOf({ transcript }: Snapshot): Token[] {
  return itemsOf(transcript.tokens)
}

export function tokenCountOf({ transcript }: Snapshot): number {
  return sizeOf(transcript.tokens)
}

export function contextOf(snapshot: Snapshot): Context {
  return { turns: turnsOf(snapshot), ids: idsOf(tokensOf(snapshot)), loose: snapshot.transcript.loose }
}

/** More than a runner tokenizes again at the end of a context. */
const LAST_TOKENS = 128
const MAX_TOKENS_PER_UTF16_UNIT = 3

/**
 * The context for one append. Fixed text needs only the end of it, so that building a prompt line by line takes linear
 * time: the last tokens and the last text of the open turn, or all of that turn if the append closes it.
 */
export function contextFor(snapshot: Snapshot, request: Omit<AppendRequest, "context">): Context {
  const { role, grammar, tools, choice, message } = request
  const { transcript } = snapshot
  if (tools) return { ...contextOf(snapshot), tokens: tokensOf(snapshot).map(({ text, origin }) => ({ text, origin })) }
  if (choice) return { ...contextOf(snapshot), tools: transcript.tools }
  if (message || !isOnlyText(grammar) || sizeOf(transcript.tokens) <= LAST_TOKENS) return contextOf(snapshot)
  let content = ""
  for (let pieces = transcript.pieces; pieces && (role || !content); pieces = pieces.top.role ? null : pieces.rest) {
    if (pieces.top.message) return contextOf(snapshot)
    content = pieces.top.text + content
  }
  const count = LAST_TOKENS + (role ? MAX_TOKENS_PER_UTF16_UNIT * content.length : 0)
  const omitted = Math.max(0, sizeOf(transcript.tokens) - count)
  const ids = idsOf(itemsOf(transcript.tokens, omitted))
  return { turns: [{ role: transcript.role, content }], ids, loose: transcript.loose, omitted }
}

function idsOf(tokens: Token[]): number[] {
  return tokens.map(({ id }) => id).filter((id) => id !== undefined)
}

/** Every variable, in the order in which they were first set. */
export function variablesOf(snapshot: Snapshot): Map<string, unknown> {
  return replay(itemsOf(snapshot.writes))
}

/** One variable, or undefined if there is none. `info` describes its last capture. */
export function variableOf(snapshot: Snapshot, name: string): { read(): unknown; info?: SpanInfo } | undefined {
  const newestFirst: Write[] = []
  for (let writes = snapshot.writes; writes; writes = writes.rest) {
    if (writes.top.name !== name) continue
    newestFirst.push(writes.top)
    if (!writes.top.listAppend) break
  }
  if (!newestFirst[0]?.read) return undefined
  return { read: () => replay(newestFirst.toReversed()).get(name), info: newestFirst[0].info }
}

function foldAppend(snapshot: Snapshot, segment: Appended): Snapshot {
  let { pieces, tokens } = snapshot.transcript
  if (segment.role || segment.text || segment.tokens.length > 0) {
    pieces = push(pieces, { role: segment.role, text: segment.text, message: segment.message })
  }
  if (segment.edits?.length)
    tokens = applyEdits(itemsOf(tokens), segment.edits, (token) => token).reduce(push<Token>, null)
  for (let count = segment.retract; count > 0 && tokens; count--) tokens = tokens.rest
  for (const token of segment.tokens) tokens = push(tokens, token)

  let { writes } = snapshot
  for (const { name, listAppend, kind, from, to, finish, stopText, tokenCount, logProb } of segment.spans) {
    if (name === undefined) continue
    const text = segment.text.slice(from, to)
    const read = (): unknown => captureOf(kind, text, name, segment.grammar)
    writes = push(writes, { name, read, listAppend, info: { finish, stopText, tokenCount, logProb } })
  }
  const { role = snapshot.transcript.role, tools = snapshot.transcript.tools, loose } = segment
  return { transcript: { pieces, role, tokens, loose, tools }, writes, blocks: snapshot.blocks }
}

function foldClose(snapshot: Snapshot): Snapshot {
  const { transcript, blocks } = snapshot
  if (!blocks) return snapshot
  const { name, hidden, before } = blocks.top

  let { writes } = snapshot
  if (name !== undefined) {
    const tokens = itemsOf(transcript.tokens, sizeOf(before.tokens))
    const logProb = tokens.reduce((sum, token) => sum + (token.logProb ?? 0), 0)
    const info: SpanInfo = { finish: "complete", stopText: "", tokenCount: tokens.length, logProb }
    writes = push(writes, { name, read: () => textSince(transcript, sizeOf(before.pieces)), info })
  }
  return { transcript: hidden ? before : transcript, writes, blocks: blocks.rest }
}

function replay(writes: Write[]): Map<string, unknown> {
  const values = new Map<string, unknown>()
  for (const { name, read, listAppend } of writes) {
    const earlier = values.get(name)
    if (!read) values.delete(name)
    else if (!listAppend) values.set(name, read())
    else if (Array.isArray(earlier)) earlier.push(read())
    else values.set(name, values.has(name) ? [earlier, read()] : [read()])
  }
  return values
}

/** Only a failed append leaves JSON or a quote unfinished, and then its text is the most that can be shown. */
function captureOf(kind: GrammarNode["kind"], text: string, name: string, grammar: GrammarNode): unknown {
  if (kind === "quote") return locateQuote(text, name, grammar)?.quote ?? text
  if (kind !== "json") return text
  try {
    return parseCaptured(text, name, grammar)
  } catch {
    return text
  }
}

function textSince(transcript: Prompt, piece: number): string {
  return itemsOf(transcript.pieces, piece)
    .map(({ text }) => text)
    .join("")
}

function push<Item>(rest: Stack<Item>, top: Item): Stack<Item> {
  return { top, rest, size: sizeOf(rest) + 1 }
}

function sizeOf(stack: Stack<unknown>): number {
  return stack?.size ?? 0
}

/** Oldest first, without the first `skip`. */
function itemsOf<Item>(stack: Stack<Item>, skip = 0): Item[] {
  const items: Item[] = []
  for (; stack && stack.size > skip; stack = stack.rest) items.push(stack.top)
  return items.reverse()
}
