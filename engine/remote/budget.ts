import { EspalierError } from "../errors.ts"
import type { Context } from "../program/runner.ts"

export const DEFAULT_BUDGET = 200_000

/** The tokens that one run may still send to a server and receive from it. */
export class TokenBudget {
  readonly #total: number
  #spent = 0

  constructor(total = DEFAULT_BUDGET) {
    if (!(total >= 1)) throw new EspalierError("invalid-argument", `A budget must be at least 1 token, not ${total}.`)
    this.#total = total
  }

  /** Gives the tokens that are then left for the answer: at least one. */
  spendOnPrompt(tokens: number): number {
    if (this.#spent + tokens >= this.#total) throw this.exhausted()
    this.#spent += tokens
    return this.#total - this.#spent
  }

  spend(tokens: number): void {
    if ((this.#spent += tokens) > this.#total) throw this.exhausted()
  }

  refund(tokens: number): void {
    this.#spent -= tokens
  }

  exhausted(): EspalierError {
    return new EspalierError(
      "limit",
      `This run has used its budget of ${this.#total.toLocaleString("en")} tokens on the server.`,
    )
  }
}

/** At four characters a token. A request that is closed at a stop never reports its usage. */
export function estimateTokens(turns: Pick<Context["turns"][number], "content">[]): number {
  return Math.ceil(turns.reduce((sum, { content }) => sum + content.length, 0) / 4)
}

export function contextFull(tokens: number, contextLength: number): EspalierError {
  return new EspalierError(
    "context-full",
    `The context is full: this needs about ${tokens} tokens, and it holds ${contextLength}.`,
  )
}
