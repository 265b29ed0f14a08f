// A chat template is a program, and it may trim content or rewrite history. So it runs only here, on sample
// conversations, and what it puts between the samples' contents becomes the format.
import { Template } from "@huggingface/jinja"
import { EspalierError, messageOf } from "../errors.ts"
import type { Role } from "../grammar/nodes.ts"
import type { ChatFormat, Marker } from "./tokenizer.ts"
import type { NamedTokens } from "./vocabulary/files.ts"

export interface DerivedChat {
  format: ChatFormat
  /** The control token with which the model ends its turn, if the template has one. */
  turnCloser?: number
}

/** A template that cannot be understood still allows plain completion: the error waits for the first role. */
export function deriveChatFormat(
  source: string,
  named: NamedTokens,
  controlIds: ReadonlyMap<string, number>,
): DerivedChat {
  try {
    const render = sampleRenderer(new Template(source), named)
    const toMarker = markerParser(controlIds)
    const between = deriveBetween(render, toMarker)
    const format: ChatFormat = {
      between: (previous, next) => toMarker(between(previous, next)),
      thinking: controlIds.has(THOUGHT_CLOSER) ? deriveThinking(render, toMarker) : undefined,
    }
    return { format, turnCloser: format.between("assistant", "user").find((piece) => typeof piece === "number") }
  } catch (cause) {
    const between = (): never => {
      throw new EspalierError("model", `This model's chat template cannot be used: ${messageOf(cause)}`, { cause })
    }
    return { format: { between } }
  }
}

/** What the template writes before, between and after the contents of turns with these roles. */
type Render = (roles: Role[], variables?: Record<string, boolean>) => string[]
type ToMarker = (text: string) => Marker

const CONTENT = "EspalierSampleContent"
const THOUGHT_OPENER = "<think>"
const THOUGHT_CLOSER = "</think>"
const PARAGRAPH = "\n\n"

function sampleRenderer(template: Template, named: NamedTokens): Render {
  return (roles, variables) => {
    const messages = roles.map((role) => ({ role, content: CONTENT }))
    const gaps = template.render({ ...named, messages, add_generation_prompt: false, ...variables }).split(CONTENT)
    if (gaps.length !== roles.length + 1) throw new Error("it does not write each message exactly once.")
    return gaps
  }
}

function deriveBetween(render: Render, toMarker: ToMarker): (previous: Role | null, next: Role) => string {
  const [startUser, afterUser, afterAssistant] = render(["user", "assistant", "user"])
  const userToAssistant = afterUser.split(THOUGHT_OPENER)[0]
  const [startSystem, afterSystem] = attempt(() => render(["system", "user"])) ?? [startUser, PARAGRAPH]

  // Templates refuse or mangle turns in an unusual order, so those are put together from closers and openers.
  const split = (gap: string, roles: Role[]): [closer: string, opener: string] => {
    const ending = attempt(() => render(roles).at(-1))
    const clear = ending !== undefined && ending !== gap && gap.startsWith(ending)
    const length = clear ? ending.length : closerLength(gap, toMarker)
    return [gap.slice(0, length), gap.slice(length)]
  }
  const [closeUser, openAssistant] = split(userToAssistant, ["user"])
  const [closeAssistant, openUser] = split(afterAssistant, ["user", "assistant"])
  const preamble = startUser.slice(0, Math.max(0, startUser.lastIndexOf(openUser)))

  // Without a role of its own, system text opens a user turn: bare in Gemma, inside <<SYS>> in Llama 2.
  const ownTurn = !startSystem.startsWith(startUser) || (openUser !== "" && afterSystem.endsWith(openUser))
  const renamed = openUser.replace("user", "system")
  const openSystem = !ownTurn
    ? openUser + startSystem.slice(startUser.length)
    : renamed !== openUser && startSystem.includes(renamed)
      ? renamed
      : startSystem.slice(startSystem.startsWith(preamble) ? preamble.length : 0)
  const closeSystem = ownTurn ? split(afterSystem, ["system"])[0] : afterSystem.trimEnd() + closeUser

  const starts = { system: startSystem, user: startUser, assistant: preamble + openAssistant }
  const closers = { system: closeSystem, user: closeUser, assistant: closeAssistant }
  const openers = { system: openSystem, user: openUser, assistant: openAssistant }
  return (previous, next) => {
    if (previous === null) return starts[next]
    if (previous === "system" && next === "user") return afterSystem
    if (previous === "system" && next === "system" && !ownTurn) return PARAGRAPH
    return closers[previous] + openers[next]
  }
}

/** A guess for templates that never show a turn's end alone: up to the second control token. */
function closerLength(gap: string, toMarker: ToMarker): number {
  const marker = toMarker(gap)
  const second = marker.filter((piece) => typeof piece === "number").at(1)
  if (second === undefined) return gap.length
  let length = gap.length
  while (toMarker(gap.slice(length)).at(0) !== second) length--
  return length
}

function deriveThinking(render: Render, toMarker: ToMarker): ChatFormat["thinking"] {
  const [off, on] = [false, true].map((enable_thinking) => {
    const prompt = render(["user"], { add_generation_prompt: true, enable_thinking })[1]
    return prompt.includes(THOUGHT_OPENER) ? prompt.slice(prompt.indexOf(THOUGHT_OPENER)) : ""
  })
  if (!off && !on) return undefined
  const empty = off.includes(THOUGHT_CLOSER) ? off : THOUGHT_OPENER + PARAGRAPH + THOUGHT_CLOSER + PARAGRAPH
  return {
    open: toMarker(THOUGHT_OPENER + (empty.startsWith(`${THOUGHT_OPENER}\n`) ? "\n" : "")),
    close: toMarker(empty.slice(empty.indexOf(THOUGHT_CLOSER))),
    off: toMarker(empty),
  }
}

function markerParser(controlIds: ReadonlyMap<string, number>): ToMarker {
  const names = [...controlIds.keys()].filter(Boolean).sort((a, b) => b.length - a.length)
  const parse = (text: string): Marker => {
    const name = names.find((name) => text.includes(name))
    if (name === undefined) return text ? [text] : []
    const start = text.indexOf(name)
    return [...parse(text.slice(0, start)), controlIds.get(name)!, ...parse(text.slice(start + name.length))]
  }
  const parsed = new Map<string, Marker>()
  return (text) => parsed.get(text) ?? parsed.set(text, parse(text)).get(text)!
}

function attempt<T>(compute: () => T): T | undefined {
  try {
    return compute()
  } catch {
    return undefined
  }
}
