// How a model's chat template writes tools, calls and results. As with roles, the template runs on samples, and no
// text of a conversation passes through it.
import type { Template } from "@huggingface/jinja"
import { EspalierError, messageOf } from "../errors.ts"
import { hash } from "../ids.ts"
import { callId, type Message, type ToolCall } from "../program/messages.ts"
import type { FunctionTool } from "../program/tool-use.ts"
import { escapeRegex } from "../text.ts"
import type { Marker } from "./tokenizer.ts"
import type { NamedTokens } from "./vocabulary/files.ts"

export type CallField = "name" | "arguments" | "id"

/** The text of a turn's calls: `open`, the calls with `separator` between them, and `close`. */
interface CallSyntax {
  open: Marker
  /** A call, from its first field to its last. */
  call: readonly (Marker[number] | { field: CallField })[]
  /** Absent where a turn may have only one call. */
  separator?: Marker
  close: Marker
  /** Stands between a turn's words and its calls. Absent where a turn cannot have both. */
  afterText?: string
  /** Stands before an answer but not before a call, as a space may. */
  beforeAnswer: string
}

export interface ToolFormat extends CallSyntax {
  /** What stands before the text of each message, and last what closes them and opens an assistant's turn. */
  markers(messages: readonly Message[], tools?: FunctionTool[]): Marker[]
  /** The text of a turn that has calls or is a result. */
  write(message: Message): Marker
}

/** What a template needs of its model. */
export interface ChatTemplateContext {
  named: NamedTokens
  /** Finds the control tokens in rendered text. */
  parse: (text: string) => Marker
  /** The same, with the whitespace that the tokenizer adds or removes beside them. */
  toMarker: (text: string, isAtStart?: boolean) => Marker
  controlIds: ReadonlyMap<string, number>
  /** The names of the tokens that end a turn. */
  closers: string[]
}

type RenderMessages = (messages: object[], tools?: FunctionTool[]) => string

/** Put into a control token's name, it keeps that name text until the markers have been found. */
const BREAK = "\uFDD0"
/** Stands on both sides of a control token's id, so that a marker can be searched as a string. Neither is a character. */
const FENCE = "\uFDD1"
/** Mistral's templates take no other. */
export const CALL_ID = /^[A-Za-z0-9]{9}$/
const JSON_SPACING = /"[^"\\]*(?:\\.[^"\\]*)*"|[,:]|\s+/g

const sampleText = (index: number): string => `EspalierSample${index}Content`
const sampleCall = (index: number): ToolCall => ({
  id: callId(index),
  type: "function",
  function: { name: `espalier_sample${index}`, arguments: `{"a": "${sampleText(index)}", "b": 1}` },
})
const SAMPLE_TOOL: FunctionTool = {
  type: "function",
  function: {
    name: sampleCall(0).function.name,
    description: "EspalierSampleTool",
    parameters: { type: "object", properties: { a: { type: "string", description: "A" } }, required: ["a"] },
  },
}
const QUESTION = { role: "user", content: "EspalierSampleQuestion" }
const RESULT = "EspalierSampleResult"

/**
 * Undefined unless the template shows tools and results, and writes each call as a name and then JSON.
 * @internal Jinja's declarations do not pass in a project that resolves modules as Node does.
 */
export function deriveToolFormat(template: Template, model: ChatTemplateContext): ToolFormat | undefined {
  const render: RenderMessages = (messages, tools) =>
    template.render({ ...model.named, messages, tools, add_generation_prompt: true, enable_thinking: false })
  const exchange = (calls: ToolCall[], { content = "", result = RESULT } = {}): string | undefined => {
    const results = calls.map(({ id, function: { name } }) => ({
      role: "tool",
      tool_call_id: id,
      name,
      content: result,
    }))
    const messages = [QUESTION, { role: "assistant", content, tool_calls: calls.map(forTemplate) }, ...results]
    return attempt(() => render(messages, [SAMPLE_TOOL]))
  }
  const sample = exchange([sampleCall(0)])
  if (!sample?.includes(SAMPLE_TOOL.function.description) || !sample.includes(RESULT)) return undefined
  const answered = attempt(() => render([QUESTION, { role: "assistant", content: sampleText(0) }, QUESTION]))
  const syntax = answered === undefined ? undefined : deriveCallSyntax(exchange, answered, model)
  if (!syntax) return undefined

  const escapesResults = exchange([sampleCall(0)], { result: `${RESULT}"` })?.includes(`${RESULT}\\"`)
  const idShape = exchange([{ ...sampleCall(0), id: "call_1" }]) ? /^[\w.:-]+$/ : CALL_ID
  const idOf = (id: string): string => (idShape.test(id) ? id : hash(id).toString(36).padStart(9, "0").slice(-9))
  return {
    ...syntax,
    markers: (messages, tools) => findMarkers({ render, syntax, idOf, model }, messages, tools),
    write({ content, tool_calls: calls }) {
      if (!calls) return [escapesResults ? JSON.stringify(content).slice(1, -1) : content]
      const words = content && syntax.afterText !== undefined ? [content + syntax.afterText] : []
      return [...words, ...writeCalls(syntax, calls, idOf)]
    },
  }
}

function deriveCallSyntax(
  exchange: (calls: ToolCall[], parts?: { content: string }) => string | undefined,
  answered: string,
  { parse, toMarker, closers }: ChatTemplateContext,
): CallSyntax | undefined {
  const afterQuestion = (text = ""): string => text.split(QUESTION.content)[1] ?? ""
  const answerOpener = afterQuestion(answered).split(sampleText(0))[0]
  const opener = answerOpener.replace(/ $/, "")

  /** What the assistant writes in such a turn. */
  function turnWith(calls: ToolCall[], content = ""): string {
    const text = afterQuestion(exchange(calls, { content }))
    const last = text.indexOf(calls.at(-1)!.function.arguments)
    const ends = closers.map((closer) => text.indexOf(closer, last)).filter((at) => at >= 0)
    return text.startsWith(opener) && last >= 0 && ends.length > 0 ? text.slice(opener.length, Math.min(...ends)) : ""
  }

  const [first, second] = [sampleCall(0), sampleCall(1)]
  const fields = new Map<string, CallField>([
    [first.function.name, "name"],
    [first.function.arguments, "arguments"],
    [first.id, "id"],
  ])
  const one = turnWith([first])
  const pieces = one.split(new RegExp(`(${[...fields.keys()].map(escapeRegex).join("|")})`))
  const order = pieces.flatMap((piece) => fields.get(piece) ?? [])
  if (order.filter((field) => field !== "id").join() !== "name,arguments") return undefined
  const [open, close] = [pieces[0], pieces.at(-1)!]
  const inner = pieces.slice(1, -1)
  const secondCall = inner.map((piece) => (fields.has(piece) ? fieldOf(second, fields.get(piece)!) : piece)).join("")
  const separator = between(turnWith([first, second]), open + inner.join(""), secondCall + close)
  const afterText = between(turnWith([first], sampleText(9)).trimStart(), sampleText(9), one)

  return {
    open: toMarker(open),
    call: inner.flatMap((piece): CallSyntax["call"] =>
      fields.has(piece) ? [{ field: fields.get(piece)! }] : toMarker(piece),
    ),
    separator: separator === undefined ? undefined : toMarker(separator),
    close: toMarker(close),
    // Only a control token tells for certain where the words end.
    afterText: typeof parse(open)[0] === "number" ? afterText : undefined,
    beforeAnswer: answerOpener.slice(opener.length),
  }
}

interface Renderer {
  render: RenderMessages
  syntax: CallSyntax
  idOf: (id: string) => string
  model: ChatTemplateContext
}

/** Renders the conversation with a sample for each turn's text, and cuts it at those. */
function findMarkers(renderer: Renderer, messages: readonly Message[], tools?: FunctionTool[]): Marker[] {
  const { render, syntax, idOf, model } = renderer
  const names = new Map<string | undefined, string>()
  const samples = messages.map(({ role, tool_calls, tool_call_id: id }, index) => {
    const text = sampleText(index)
    if (!tool_calls) {
      const answers = id !== undefined && { tool_call_id: idOf(id), name: names.get(id) }
      return { text, message: { role, content: text, ...answers } }
    }
    const calls = tool_calls.map((call) => {
      names.set(call.id, call.function.name)
      return { ...call, id: idOf(call.id), function: { ...sampleCall(index).function, name: call.function.name } }
    })
    const message = { role, content: "", tool_calls: calls.map(forTemplate) }
    return { text: writeCalls(syntax, calls, idOf), message }
  })
  const listed = tools && (JSON.parse(breakControls(JSON.stringify(tools), model)) as FunctionTool[])
  const turns = samples.map(({ message }) => message)
  const texts = samples.map(({ text }) => text)

  let failure: unknown
  for (const arranged of [turns, mergeTurns(turns)]) {
    try {
      const whole = model.toMarker(render(arranged, listed), true)
      return cutAt(whole, texts).map((marker) => marker.map(restoreControls))
    } catch (error) {
      failure ??= error
    }
  }
  const message = `This model's chat template refuses the conversation: ${messageOf(failure)}`
  throw new EspalierError("unsupported", message, { cause: failure })
}

/** For templates that want roles to alternate, or that drop or move a system turn: its text opens the user's. */
function mergeTurns<Turn extends { role: string; content: string }>(turns: Turn[]): Turn[] {
  const merged: Turn[] = []
  for (const turn of turns) {
    const role = turn.role === "system" ? "user" : turn.role
    const last = merged.at(-1)
    const joins = last?.role === role && role !== "tool" && last.content !== "" && turn.content !== ""
    if (joins) last.content += `\n\n${turn.content}`
    else merged.push({ ...turn, role })
  }
  return merged
}

/** What stands before, between and after the `texts`, which must come in this order. */
function cutAt(whole: Marker, texts: (string | Marker)[]): Marker[] {
  const flatten = (marker: Marker): string =>
    marker.map((piece) => (typeof piece === "number" ? FENCE + piece + FENCE : piece)).join("")
  const rendered = flatten(whole)
  let from = 0
  const gaps = texts.map((text) => {
    const wanted = flatten([text].flat())
    const at = rendered.indexOf(wanted, from)
    if (at < 0) throw new Error("it does not write each message, in order.")
    const gap = rendered.slice(from, at)
    from = at + wanted.length
    return gap
  })
  return [...gaps, rendered.slice(from)].map((gap) =>
    gap.split(FENCE).flatMap((piece, index): Marker => (index % 2 ? [Number(piece)] : piece ? [piece] : [])),
  )
}

function breakControls(json: string, { controlIds }: ChatTemplateContext): string {
  let broken = json.replaceAll(FENCE, "")
  for (const name of controlIds.keys()) {
    if (name.length > 1 && broken.includes(name)) broken = broken.replaceAll(name, name[0] + BREAK + name.slice(1))
  }
  return broken
}

function restoreControls(piece: Marker[number]): Marker[number] {
  return typeof piece === "string" ? piece.replaceAll(BREAK, "") : piece
}

function writeCalls(syntax: CallSyntax, calls: ToolCall[], idOf: Renderer["idOf"]): Marker {
  const written = calls.flatMap((call, index) => [
    ...(index === 0 ? syntax.open : (syntax.separator ?? [])),
    ...syntax.call.map((piece) =>
      typeof piece === "object" ? fieldOf({ ...call, id: idOf(call.id) }, piece.field) : piece,
    ),
  ])
  return [...written, ...syntax.close]
}

/** The arguments are spaced and escaped as a template's `tojson` does it, but keep their digits and their order. */
function fieldOf(call: ToolCall, field: CallField): string {
  if (field !== "arguments") return field === "id" ? call.id : call.function.name
  return call.function.arguments.replaceAll(JSON_SPACING, (token) =>
    token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token.trim() && `${token} `,
  )
}

/** Templates take the arguments parsed. */
function forTemplate({ id, type, function: { name, arguments: args } }: ToolCall): object {
  return { id, type, function: { name, arguments: JSON.parse(args) as unknown } }
}

function between(text: string, start: string, end: string): string | undefined {
  const fits = text.length >= start.length + end.length && text.startsWith(start) && text.endsWith(end)
  return fits ? text.slice(start.length, text.length - end.length) : undefined
}

export function attempt<T>(compute: () => T): T | undefined {
  try {
    return compute()
  } catch {
    return undefined
  }
}
