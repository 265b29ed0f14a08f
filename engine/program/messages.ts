// A conversation in the form of OpenAI's API, which chat templates and servers both read.
import * as v from "valibot"
import { stringifyExact } from "../grammar/exact-json.ts"
import { check, fail, TEXT, type OptionRule } from "../grammar/options.ts"
import { isPlainObject } from "../grammar/parts.ts"
import { parseJson } from "../json.ts"
import { text } from "../schema.ts"

export type Role = v.InferOutput<typeof role>
export const role = v.picklist(["system", "user", "assistant", "tool"])
/** The roles that every chat template has. */
export type ChatRole = Exclude<Role, "tool">

export interface ToolCall extends v.InferOutput<typeof toolCall> {}
const toolCall = v.object({
  id: text,
  type: v.literal("function"),
  /** `arguments` is JSON text. */
  function: v.object({ name: text, arguments: text }),
})

export interface Message extends v.InferOutput<typeof message> {}
export const message = v.object({
  role,
  content: text,
  /** Of an assistant's turn. `content` is what it says before them. */
  tool_calls: v.optional(v.array(toolCall)),
  /** Of a tool's turn: the call that it answers. */
  tool_call_id: v.optional(text),
})

/** A message as OpenAI's API and its clients write one. Other fields are ignored. */
export interface HistoryMessage {
  role: Role | "developer" | (string & {})
  content?: string | null | readonly { type: string; text?: string }[]
  tool_calls?:
    readonly { id?: string; type?: string; function?: { name: string; arguments?: string | object } }[] | null
  tool_call_id?: string
}

export const TOOL_NAME: OptionRule = [
  "letters, digits, _ . or -",
  (name) => typeof name === "string" && /^[\p{L}\p{N}_.-]+$/u.test(name),
]

/** Nine letters and digits, which every template takes. */
export function callId(index: number): string {
  return `call${String(index + 1).padStart(5, "0")}`
}

export function callsIn(messages: readonly (Message | undefined)[]): ToolCall[] {
  return messages.flatMap((each) => each?.tool_calls ?? [])
}

/** Checks messages that are to follow `earlier`. A call with no id gets one, and a result with none takes its turn. */
export function readHistory(given: readonly HistoryMessage[], earlier: readonly Message[]): Message[] {
  check(given, ["a list of messages", Array.isArray], "The argument of history()")
  let count = callsIn(earlier).length
  let unanswered: string[] = []
  const note = (each: Message): Message => {
    const answered = unanswered.indexOf(each.tool_call_id!)
    unanswered = each.role === "tool" ? unanswered.toSpliced(answered, 1) : callsIn([each]).map(({ id }) => id)
    return each
  }
  earlier.forEach(note)

  return Array.from(given, (each: HistoryMessage, index) => {
    const place = `messages[${index}]`
    check(each, ["an object with a role", isPlainObject], place)
    const speaker = each.role === "developer" ? "system" : each.role
    check(speaker, ['"system", "user", "assistant" or "tool"', (value) => v.is(role, value)], `${place}.role`)
    if (Reflect.get(each, "function_call")) fail(`${place} has the older function_call. Give it as tool_calls.`)
    const read: Message = { role: speaker as Role, content: contentOf(each.content, `${place}.content`) }

    if (speaker === "tool") {
      read.tool_call_id = each.tool_call_id ?? unanswered[0]
      if (!unanswered.includes(read.tool_call_id)) {
        fail(`${place} is a tool's result, but the assistant's turn before it has no such call left to answer.`)
      }
    }
    const calls = each.tool_calls ?? []
    check(calls, ["a list", Array.isArray], `${place}.tool_calls`)
    if (calls.length === 0) return note(read)
    if (speaker !== "assistant") fail(`${place} has tool_calls, which only an assistant's message may have.`)
    const tool_calls = calls.map((call, nth) => readCall(call, callId(count++), `${place}.tool_calls[${nth}]`))
    return note({ ...read, tool_calls })
  })
}

function contentOf(content: HistoryMessage["content"], place: string): string {
  if (!Array.isArray(content)) {
    check(content ?? "", ["a string, or a list of text parts", TEXT[1]], place)
    return (content as string | undefined) ?? ""
  }
  // A part of the type "reasoning" has a text too, which the assistant never said.
  const texts = content.map((part: { type?: string; text?: unknown } | null) =>
    part?.type === "reasoning" ? "" : part?.text,
  )
  const other = texts.findIndex((each) => typeof each !== "string")
  return other < 0 ? texts.join("") : fail(`${place}[${other}] is not text, and the model reads only text.`)
}

function readCall(call: NonNullable<HistoryMessage["tool_calls"]>[number], spareId: string, place: string): ToolCall {
  check(call?.function, ["an object with a name and arguments", isPlainObject], `${place}.function`)
  const { name, arguments: given } = call.function!
  const id = call.id ?? spareId
  check(id, TEXT, `${place}.id`)
  check(name, TOOL_NAME, `${place}.function.name`)
  const args = typeof given === "string" ? given.trim() || "{}" : stringifyExact(given ?? {})
  if (!isPlainObject(parseJson(args))) fail(`${place}.function.arguments must be a JSON object, or the text of one.`)
  return { id, type: "function", function: { name, arguments: args } }
}
