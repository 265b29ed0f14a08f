// A chat template is a program, and it may trim content or rewrite history. So it runs only here, on sample
// conversations, and what it puts between the samples' contents becomes the format.
import { Template } from "@huggingface/jinja"
import { EspalierError, messageOf } from "../errors.ts"
import type { ChatRole } from "../program/messages.ts"
import { escapeRegex } from "../text.ts"
import type { ChatFormat, Marker } from "./tokenizer.ts"
import { attempt, deriveToolFormat, type ToolFormat } from "./tool-format.ts"
import type { NamedTokens } from "./vocabulary/files.ts"
import type { TokenSpacing } from "./vocabulary/spacing.ts"

export interface DerivedChat {
  format: ChatFormat
  /** The control token with which the model ends its turn, if the template has one. */
  turnCloser?: number
}

/** A template that cannot be understood still allows plain completion: the error waits for the first role. */
export function deriveChatFormat(
  sources: { chat: string; tools: string },
  named: NamedTokens,
  controlIds: ReadonlyMap<string, number>,
  spacing: TokenSpacing,
): DerivedChat {
  try {
    const render = sampleRenderer(new Template(sources.chat), named)
    const parse = markerParser(controlIds)
    const toMarker = (text: string, isAtStart = false): Marker => spacing.apply(parse(text), isAtStart)
    const tags = THOUGHT_TAGS.find((pair) => pair.every((tag) => typeof parse(tag)[0] === "number"))
    const { opener, thinking } = deriveAnswer(render, tags)
    const between = deriveBetween(render, parse, opener, named.bos_token)
    const markers = new Map<string, Marker>()
    const turnCloser = toMarker(between("assistant", "user")).find((piece) => typeof piece === "number")
    const closers = [...controlIds].flatMap(([name, id]) => (id === turnCloser || name === named.eos_token ? name : []))
    const model = { named, parse, toMarker, controlIds, closers }
    let derived: { tools?: ToolFormat } | undefined
    const format: ChatFormat = {
      get tools() {
        return (derived ??= { tools: attempt(() => deriveToolFormat(new Template(sources.tools), model)) }).tools
      },
      between(previous, next) {
        const key = `${previous} ${next}`
        if (!markers.has(key)) markers.set(key, toMarker(between(previous, next), previous === null))
        return markers.get(key)!
      },
      thinking: thinking && {
        open: toMarker(thinking.open),
        close: toMarker(thinking.close),
        off: toMarker(thinking.off),
        ...(thinking.past !== thinking.off && { past: toMarker(thinking.past) }),
      },
    }
    return { format, turnCloser }
  } catch (cause) {
    const between = (): never => {
      throw new EspalierError("model", `This model's chat template cannot be used: ${messageOf(cause)}`, { cause })
    }
    return { format: { between } }
  }
}

/** What the template writes before, between and after the contents of turns with these roles. */
type RenderRoles = (roles: ChatRole[], variables?: Record<string, boolean>) => string[]
type ParseMarker = (text: string) => Marker

const PARAGRAPH = "\n\n"

/** What opens and closes a thought. A model can think if it has a pair as control tokens. */
const THOUGHT_TAGS = [
  ["<think>", "</think>"],
  ["[THINK]", "[/THINK]"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<seed:think>", "</seed:think>"],
  ["<mm:think>", "</mm:think>"],
  ["◁think▷", "◁/think▷"],
  ["<|inner_prefix|>", "<|inner_suffix|>"],
  ["<|channel>thought\n", "<channel|>"],
]

function sampleRenderer(template: Template, named: NamedTokens): RenderRoles {
  return (roles, variables) => {
    const messages = roles.map((role, index) => ({ role, content: `EspalierSample${index}Content` }))
    const text = template.render({
      ...named,
      messages,
      add_generation_prompt: false,
      enable_thinking: false,
      ...variables,
    })
    if (text.match(/EspalierSample\dContent/g)?.join() !== messages.map(({ content }) => content).join()) {
      throw new Error("it does not write each message exactly once, in order.")
    }
    return text.split(/EspalierSample\dContent/)
  }
}

interface AnswerFormat {
  /** From a user's text to the assistant's, or to its thought. */
  opener: string
  thinking?: Record<"open" | "close" | "off" | "past", string>
}

function deriveAnswer(render: RenderRoles, tags: string[] | undefined): AnswerFormat {
  const history = render(["user", "assistant", "user"])[1]
  if (!tags) return { opener: history }
  const [open, close] = tags
  const splitAtThought = (gap: string): [before: string, thought: string] => {
    const at = Math.min(...tags.map((tag) => (gap.includes(tag) ? gap.indexOf(tag) : gap.length)))
    return [gap.slice(0, at), gap.slice(at)]
  }
  const [[prompt, off], [, on]] = [false, true].map((enable_thinking) =>
    splitAtThought(render(["user"], { add_generation_prompt: true, enable_thinking })[1]),
  )
  const [opener, past] = splitAtThought(history)
  // A template that always opens a thought gets an empty one.
  const empty = off === "" || off.includes(close) ? off : open + PARAGRAPH + close + PARAGRAPH
  const closed = [empty, past].find((thought) => thought.includes(close)) ?? close
  return {
    opener: off !== "" && prompt.startsWith(opener) ? prompt : opener,
    thinking: {
      open: on.startsWith(open) && !on.includes(close) ? on : open + (empty.startsWith(`${open}\n`) ? "\n" : ""),
      close: closed.slice(closed.indexOf(close)),
      off: empty,
      past,
    },
  }
}

function deriveBetween(
  render: RenderRoles,
  parse: ParseMarker,
  userToAssistant: string,
  bos: string,
): (previous: ChatRole | null, next: ChatRole) => string {
  const [startUser, historyOpener, afterAssistant] = render(["user", "assistant", "user"])
  const [startSystem, afterSystem] = attempt(() => render(["system", "user"])) ?? [startUser, PARAGRAPH]

  // Where a template refuses, drops or moves turns in an unusual order, they are put together from closers and openers.
  const split = (gap: string, roles: ChatRole[]): [closer: string, opener: string] => {
    const ending = attempt(() => render(roles).at(-1))
    const clear = ending !== undefined && ending !== gap && gap.startsWith(ending)
    const length = clear ? ending.length : closerLength(gap, parse)
    return [gap.slice(0, length), gap.slice(length)]
  }
  const [closeUser, openAssistant] = split(userToAssistant, ["user"])
  const [closeAssistant, openUser] = split(afterAssistant, ["user", "assistant"])
  const preamble = startUser.slice(0, Math.max(0, startUser.lastIndexOf(openUser)))

  // Without a role of its own, system text opens a user turn: bare in Gemma, inside <<SYS>> in Llama 2.
  const ownTurn = !startSystem.startsWith(startUser) || (openUser !== "" && afterSystem.endsWith(openUser))
  const renamed = openUser.replace("user", "system")
  const onlyAtStart = [preamble, bos].find((start) => start !== "" && startSystem.startsWith(start)) ?? ""
  const openSystem = !ownTurn
    ? openUser + startSystem.slice(startUser.length)
    : renamed !== openUser && startSystem.includes(renamed)
      ? renamed
      : startSystem.slice(onlyAtStart.length)
  const closeSystem = ownTurn ? split(afterSystem, ["system"])[0] : afterSystem.trimEnd() + closeUser

  /** What the template itself writes between such turns, if it allows them. */
  function sampled(previous: ChatRole | null, next: ChatRole): string | undefined {
    const system: ChatRole[] = ownTurn ? ["system"] : []
    const leads: Record<ChatRole, ChatRole[]> = {
      system: ["system"],
      user: [...system, "user"],
      assistant: [...system, "user", "assistant"],
    }
    const lead = previous ? leads[previous] : []
    const gap = attempt(() => render([...lead, next, next === "user" ? "assistant" : "user"])[lead.length])
    const pastThought = next === "assistant" ? historyOpener.slice(userToAssistant.length) : ""
    return gap?.endsWith(pastThought) ? gap.slice(0, gap.length - pastThought.length) : undefined
  }

  const closers = { system: closeSystem, user: closeUser, assistant: closeAssistant }
  const openers = { system: openSystem, user: openUser, assistant: openAssistant }
  return (previous, next) => {
    if (previous === null && next !== "assistant") return next === "system" ? startSystem : startUser
    if (previous === null) return sampled(previous, next) ?? preamble + openAssistant
    if (previous === "system" && next === "user") return afterSystem
    if (previous === "user" && next === "assistant") return userToAssistant
    if (previous === "assistant" && next === "user") return afterAssistant
    const merges = previous === "system" && next === "system" && !ownTurn
    const own = next === "system" && !ownTurn ? undefined : sampled(previous, next)
    return own ?? ((merges ? "" : closers[previous] + openers[next]) || PARAGRAPH)
  }
}

/** A guess for templates that never show a turn's end alone: up to the second control token. */
function closerLength(gap: string, parse: ParseMarker): number {
  const second = parse(gap)
    .filter((piece) => typeof piece === "number")
    .at(1)
  if (second === undefined) return gap.length
  let length = gap.length
  while (parse(gap.slice(length)).at(0) !== second) length--
  return length
}

function markerParser(controlIds: ReadonlyMap<string, number>): ParseMarker {
  const names = [...controlIds.keys()].filter(Boolean).sort((a, b) => b.length - a.length)
  const pattern = new RegExp(`(${names.map(escapeRegex).join("|") || "(?!)"})`)
  return (text) =>
    text.split(pattern).flatMap((piece, index): Marker => (index % 2 ? [controlIds.get(piece)!] : piece ? [piece] : []))
}
