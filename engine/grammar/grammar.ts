import { EspalierError } from "../errors.ts"
import type { GrammarNode } from "./nodes.ts"
import { shareParts } from "./share.ts"

/** A set of texts that the model may write. Append it to a state, or nest it in another grammar. */
export class Grammar {
  /** The grammar as plain JSON. */
  readonly node: GrammarNode

  constructor(node: GrammarNode) {
    this.node = shareParts(node)
  }

  /** Throws, so that `"a" + gen()` cannot put `[object Object]` into a prompt. */
  [Symbol.toPrimitive](): never {
    throw new EspalierError(
      "invalid-argument",
      `A ${this.node.kind} grammar cannot be joined to a string. Write lm.add("a", gen()), or use a tagged template.`,
    )
  }
}

/** Fixed text, or a grammar. */
export type Part = string | number | boolean | Grammar
