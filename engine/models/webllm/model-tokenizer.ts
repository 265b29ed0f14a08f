import { createTokenizer } from "../create-tokenizer.ts"
import type { Tokenizer } from "../tokenizer.ts"

/** What we read of a model's mlc-chat-config.json. */
export interface ChatConfig {
  tokenizer_files?: string[]
  eos_token_id?: number | number[] | null
  context_window_size?: number
  conv_template?: Conversation
}

/** MLC's own account of a chat format. */
interface Conversation {
  system_template?: string
  system_prefix_token_ids?: number[] | null
  add_role_after_system_message?: boolean
  roles?: { user?: string; assistant?: string }
  role_content_sep?: string
  seps?: string[]
  stop_token_ids?: number[]
}

interface TokenizerJson {
  added_tokens?: { id: number; content: string; special?: boolean }[]
}

/** The tokenizer of a model as MLC publishes it, from its three parsed files. */
export function modelTokenizer(json: TokenizerJson, config: { chat_template?: unknown }, chat: ChatConfig): Tokenizer {
  const special = new Map(json.added_tokens?.filter((token) => token.special).map(({ id, content }) => [id, content]))
  // MLC fills these in from presets. Its "chatml" stops at id 2, which in Qwen's vocabulary is "#".
  const endTokens = [chat.eos_token_id ?? [], chat.conv_template?.stop_token_ids ?? []].flat()
  // A template that was published in a file of its own is left out of MLC's copy.
  const chat_template = config.chat_template ?? templateOf(chat.conv_template, special)
  return createTokenizer(json, { ...config, chat_template }, { endTokens: endTokens.filter((id) => special.has(id)) })
}

function templateOf(conversation: Conversation = {}, special: Map<number, string>): string | undefined {
  const { roles, seps, system_template = "{system_message}", role_content_sep = ": " } = conversation
  if (!roles?.user || !roles.assistant || !seps?.length) return undefined
  const write = (text: string): string => `{{ ${JSON.stringify(text)} }}`
  const start = (conversation.system_prefix_token_ids ?? []).map((id) => special.get(id) ?? "").join("")
  const [beforeSystem, afterSystem = ""] = system_template.split("{system_message}")
  const userOpener = roles.user + role_content_sep
  const userAfterSystem = conversation.add_role_after_system_message === false ? "" : userOpener
  // A bare system message has no turn of its own, and opens the user's.
  const system = beforeSystem === "" ? [userOpener, "\n\n"] : [beforeSystem, afterSystem + userAfterSystem]
  return [
    write(start),
    "{% for message in messages %}",
    `{% if message.role == "system" %}${write(system[0])}{{ message.content }}${write(system[1])}`,
    `{% elif message.role == "user" %}`,
    `{% if loop.first or messages[loop.index0 - 1].role != "system" %}${write(userOpener)}{% endif %}`,
    `{{ message.content }}${write(seps[0])}`,
    `{% else %}${write(roles.assistant + role_content_sep)}{{ message.content }}${write(seps.at(-1)!)}`,
    "{% endif %}{% endfor %}",
  ].join("")
}
