import { EspalierError, messageOf } from "../../errors.ts"
import { createTokenizer } from "../create-tokenizer.ts"
import type { Tokenizer } from "../tokenizer.ts"

/** What we read of a model's mlc-chat-config.json. */
export interface ChatConfig {
  quantization?: string
  tokenizer_files?: string[]
  eos_token_id?: number | number[] | null
  context_window_size?: number
  conv_template?: Conversation
}

/** MLC's own account of a chat format. A turn is its role, a separator, its role's template, and one of `seps`. */
interface Conversation {
  system_template?: string
  system_prefix_token_ids?: number[] | null
  add_role_after_system_message?: boolean
  roles?: Partial<Record<Speaker, string>>
  role_templates?: Partial<Record<Speaker, string>>
  role_content_sep?: string
  seps?: string[]
  stop_token_ids?: number[]
}

type Speaker = "user" | "assistant"

interface TokenizerJson {
  added_tokens?: { id: number; content: string; special?: boolean }[]
}

/**
 * The tokenizer of a model as MLC publishes it, from its three parsed files. Turns follow the model's own chat template
 * or, where that is missing or cannot be used, MLC's account. Throws if it has a chat format and neither can be used.
 */
export function modelTokenizer(json: TokenizerJson, config: { chat_template?: unknown }, chat: ChatConfig): Tokenizer {
  const special = new Map(json.added_tokens?.filter((token) => token.special).map(({ id, content }) => [id, content]))
  // MLC fills these in from presets. Its "chatml" stops at id 2, which in Qwen's vocabulary is "#".
  const ends = [chat.eos_token_id ?? [], chat.conv_template?.stop_token_ids ?? []].flat()
  const withTemplate = (chat_template: unknown): Tokenizer =>
    createTokenizer(json, { ...config, chat_template }, { endTokens: ends.filter((id) => special.has(id)) })

  const templates = [config.chat_template, templateOf(chat.conv_template ?? {}, special)].filter(Boolean)
  const failures: unknown[] = []
  for (const template of templates) {
    const tokenizer = withTemplate(template)
    try {
      tokenizer.chat!.between(null, "user")
      return tokenizer
    } catch (failure) {
      failures.push(failure)
    }
  }
  if (failures.length === 0) return withTemplate(undefined)
  const advice = "Mend it, or give mlc-chat-config.json a conv_template that has the model's markers."
  throw new EspalierError("model", `${messageOf(failures[0])} ${advice}`, { cause: failures[0] })
}

/** The same format as a Jinja template. Undefined for a base model, whose turns have no markers. */
function templateOf(conversation: Conversation, special: Map<number, string>): string | undefined {
  const { roles, role_templates, seps = [], system_template = "", role_content_sep = ": " } = conversation
  if (roles?.user === undefined || roles.assistant === undefined || seps.length === 0) return undefined
  const turnOf = (speaker: Speaker, end: string): { role: string; open: string; close: string } => {
    const [open, close] = around(role_templates?.[speaker] ?? "", speaker)
    return { role: roles[speaker] + role_content_sep, open, close: close + end }
  }
  const [user, assistant] = [turnOf("user", seps[0]), turnOf("assistant", seps.at(-1)!)]
  if (!Object.values(user).some(Boolean)) return undefined

  const [beforeSystem, afterSystem] = around(system_template, "system")
  // DeepSeek's system template is only the token that starts every text.
  const isStartOnly = afterSystem === "" && [...special.values()].includes(beforeSystem)
  const prefix = (conversation.system_prefix_token_ids ?? []).map((id) => special.get(id) ?? "").join("")
  const start = prefix || (isStartOnly ? beforeSystem : "")
  const roleAfterSystem = conversation.add_role_after_system_message === false ? "" : user.role
  // A bare system message has no turn of its own, and opens the user's.
  const system =
    beforeSystem === "" ? [user.role + user.open, "\n\n"] : [beforeSystem, afterSystem + roleAfterSystem + user.open]
  const write = (text: string): string => `{{ ${JSON.stringify(text)} }}`
  // Presets for Llama 2 and Phi-4 name the opening token twice.
  const first = (text: string): string =>
    `{% if loop.first %}${write(text.startsWith(start) ? "" : start)}{% endif %}${write(text)}`
  return [
    "{% for message in messages %}",
    `{% if message.role == "system" %}${first(system[0])}{{ message.content }}${write(system[1])}`,
    `{% elif message.role == "user" %}`,
    `{% if loop.first or messages[loop.index0 - 1].role != "system" %}${first(user.role + user.open)}{% endif %}`,
    `{{ message.content }}${write(user.close)}`,
    `{% else %}${first(assistant.role + assistant.open)}{{ message.content }}${write(assistant.close)}`,
    "{% endif %}{% endfor %}",
    `{% if add_generation_prompt %}${write(assistant.role + assistant.open)}{% endif %}`,
  ].join("")
}

/** What one of MLC's templates puts before and after a message, when there are no tools to describe. */
function around(template: string, role: Speaker | "system"): [before: string, after: string] {
  const [before, after = ""] = template.replaceAll("{function_string}", "").split(`{${role}_message}`)
  return [before, after]
}
