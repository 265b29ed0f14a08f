import { EspalierError } from "../errors.ts"
import type { Part } from "../grammar/index.ts"
import type { ChatRole } from "../program/messages.ts"
import type { BlockOptions, State } from "../program/index.ts"

/** Gathers a template's text, and appends it to the state together with the next grammar. */
export class TemplateOutput {
  /** Without the text gathered since the last append. */
  lm: State
  /** Whether whitespace outside role blocks is only layout. */
  usesRoles = false
  #role?: ChatRole
  #text = ""
  /** Whitespace outside role blocks, which counts only if text follows it there. */
  #gap = ""
  #inRole = false
  #textOnly = false

  constructor(lm: State) {
    this.lm = lm
  }

  /** Between the turns of a conversation the model has nothing to continue. */
  get isBetweenTurns(): boolean {
    return this.usesRoles && !this.#inRole
  }

  /** All the text so far. */
  get text(): string {
    return this.lm.text + this.#text
  }

  isLayout(text: string): boolean {
    return this.isBetweenTurns && text.trim() === ""
  }

  write(text: string): void {
    if (this.isLayout(text) && !this.#textOnly) this.#gap += text
    else this.#text += this.#takeGap() + text
  }

  endsWith(text: string): boolean {
    return this.#text.endsWith(text)
  }

  /** Appends the gathered text and `parts` as one, so that tokens can span them. */
  async append(...parts: Part[]): Promise<State> {
    if (this.#textOnly) throw new EspalierError("unsupported", "An option of select may only hold text and variables.")
    const gap = this.#takeGap()
    const [role, text] = [this.#role, this.#text + (parts.length > 0 ? gap : "")]
    this.#role = undefined
    this.#text = ""
    if (role || text || parts.length > 0) this.lm = await this.lm[role ?? "add"](text, ...parts)
    return this.lm
  }

  async turn(role: ChatRole, body: () => Promise<void>): Promise<void> {
    if (this.#inRole) throw new EspalierError("invalid-argument", "A role block cannot stand inside another.")
    await this.append()
    this.#role = role
    this.#inRole = true
    await body()
    this.#inRole = false
  }

  /** Runs `body` in a block of the state, unless there is nothing to name or hide. */
  async block(options: BlockOptions, body: () => Promise<void>): Promise<void> {
    if (options.name === undefined && !options.hidden) return body()
    const before = await this.append()
    this.lm = await before.block(options, async (inside) => {
      this.lm = inside
      await body()
      return this.append()
    })
  }

  /** The text that `body` writes, which goes nowhere else. */
  async render(body: () => Promise<void>): Promise<string> {
    const before = [this.#text, this.#gap, this.#textOnly] as const
    ;[this.#text, this.#gap, this.#textOnly] = ["", "", true]
    await body()
    const text = this.#text
    ;[this.#text, this.#gap, this.#textOnly] = before
    return text
  }

  #takeGap(): string {
    const gap = this.#gap
    this.#gap = ""
    return gap
  }
}
