// Turns as the messages of a chat route.
import type { Message } from "../program/messages.ts"
import type { Context } from "../program/runner.ts"
import type { FunctionTool } from "../program/tool-use.ts"
import type { ToolOffer } from "./server.ts"

/** The shapes of the special tokens of well-known models, and of our own placeholders. */
const SPECIAL_TOKEN =
  /<(?=[|｜][^\s<>]+>|\w+\|>|\/?(s|bos|eos|think|tool_\w+|(start|end)_of_\w+)>)|\[(?=\/?(INST|TOOL_\w+|AVAILABLE_TOOLS|SYSTEM_PROMPT|ARGS|CALL_ID|THINK)\])|\uE000(?=\d)/g

/** Calls and results are defused, since a result comes from outside and a call may quote one. */
export function toMessage({ role, content, message }: Context["turns"][number]): Message {
  return message ? defused(message) : { role: role!, content }
}

/** A server reads special tokens in a message, so a zero-width space goes into the names of those that it may know. */
export function defused<Value extends object>(value: Value): Value {
  return JSON.parse(JSON.stringify(value).replaceAll(SPECIAL_TOKEN, "$&\u200B")) as Value
}

/** For a server that cannot be told which tool to call: where one is named, that one alone. */
export function narrowedTools({ list, choice }: ToolOffer): FunctionTool[] {
  return defused(list.filter((tool) => typeof choice === "string" || tool.function.name === choice.name))
}
