import type { GrammarNode } from "../../grammar/nodes.ts"
import { AppendError, type AppendRequest, type Runner } from "../runner.ts"
import type { Appended, Token } from "../trace.ts"

/**
 * A runner with one token a character, for testing states without a decoder. Each grammar in an append yields the next
 * of `replies` unchecked, and an Error among them fails the append there.
 */
export function echoRunner(
  replies: (string | Error)[] = [],
  probabilities: Record<string, number> = {},
): Runner & { requests: AppendRequest[] } {
  const requests: AppendRequest[] = []
  return {
    requests,
    contextLength: async () => 4096,
    concurrency: async () => 1,
    score: async ({ options, suffix }) => options.map((option) => Math.log(probabilities[option + suffix])),
    async append(request, options) {
      requests.push(request)
      const { grammar, role } = request
      const stats = { forwardPasses: 0, cachedTokens: 0, ms: 0, matcherMs: 0 }
      const empty = { text: "", retract: 0, tokens: [], spans: [], dropped: [], loose: [], stats }
      const segment: Appended = { kind: "append", role, grammar, ...empty }
      if (role) segment.tokens.push({ text: "", origin: "given", id: 0, control: true })
      for (const item of grammar.kind === "sequence" ? grammar.items : []) {
        const text = item.kind === "literal" ? item.text : (replies.shift() ?? "")
        if (text instanceof Error) throw new AppendError(text, segment)
        write(segment, item, text)
      }
      segment.loose = [{ origin: "given", length: segment.text.length }]
      options?.onTokens?.({ retract: 0, tokens: segment.tokens })
      return segment
    },
  }
}

function write(segment: Appended, { kind, name, listAppend }: GrammarNode, text: string): void {
  const from = segment.text.length
  const source: Omit<Token, "text"> = kind === "literal" ? { origin: "given" } : { origin: "generated", logProb: -1 }
  segment.text += text
  for (const character of text) segment.tokens.push({ text: character, id: character.codePointAt(0), ...source })
  if (kind === "literal") return
  const info = { finish: "end", stopText: "", tokenCount: text.length, logProb: -text.length } as const
  segment.spans.push({ kind, name, listAppend, from, to: segment.text.length, ...info })
}
