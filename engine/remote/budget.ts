import { EspalierError } from "../errors.ts"
import type { Context } from "../program/runner.ts"

export const DEFAULT_BUDGET = 200_000

/** A request that is left at a stop never reports its usage, so prompts are estimated. */
const CHARACTERS_PER_TOKEN = 4

/** The tokens that one run may still send to a server and receive from it. */
export class Budget {
  readonly #total: number
  #spent = 0

  constructor(total = DEFAULT_BUDGET) {
    if (!(total >= 1)) throw new EspalierError("invalid-argument", `A budget must be at least 1 token, not ${total}.`)
    this.#total = total
  }

  /** Gives the tokens that are then left for the answer: at least one. */
  spendOnPrompt(turns: Context["turns"], contextLength: number): number {
    const tokens = Math.ceil(turns.reduce((sum, { content }) => sum + content.length, 0) / CHARACTERS_PER_TOKEN)
    if (tokens >= contextLength) {
      throw new EspalierError(
        "context-full",
        `The context is full: this needs about ${tokens} tokens, and it holds ${contextLength}.`,
      )
    }
    if (this.#spent + tokens >= this.#total) throw this.exhausted()
    this.#spent += tokens
    return this.#total - this.#spent
  }

  spend(tokens: number): void {
    if ((this.#spent += tokens) > this.#total) throw this.exhausted()
  }

  exhausted(): EspalierError {
    return new EspalierError(
      "limit",
      `This run has used its budget of ${this.#total.toLocaleString("en")} tokens on the server.`,
    )
  }
}
