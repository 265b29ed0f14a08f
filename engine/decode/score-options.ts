import type { GrammarNode } from "../grammar/nodes.ts"
import type { Backend } from "../models/backend.ts"
import { contextFor, contextOf, EMPTY, fold } from "../program/fold.ts"
import { turnsWithout } from "../program/prompt-parts.ts"
import type { Context, ScoreRequest } from "../program/runner.ts"
import { LocalAppend } from "./append.ts"
import { readLogProbs } from "./read-logits.ts"
import { scoreSequences } from "./score-sequences.ts"
import { bytesOf } from "./symbols.ts"
import { TokenBuffer } from "./token-buffer.ts"
import { openTurn } from "./turns.ts"

/** The log probability of each option, as the model's own tokens for the context and the option together. */
export async function scoreOptions(backend: Backend, request: ScoreRequest, signal?: AbortSignal): Promise<number[]> {
  const { tokenizer } = backend
  const { options, suffix, briefly, without } = request
  const context = without
    ? await contextOfTurns(backend, turnsWithout(request.context.turns, without))
    : request.context
  const buffer = new TokenBuffer(context, tokenizer)
  buffer.writeMarker(openTurn(context, undefined, { kind: "sequence", items: [{ kind: "gen" }] }, tokenizer).marker)
  return scoreSequences(
    buffer.idsWith([]),
    options.map((option) => buffer.idsWith(bytesOf(option + suffix))),
    (ids, wanted) => readLogProbs(backend, ids, wanted, { signal }),
    { closed: suffix !== "", briefly },
  )
}

/** The context of a program that wrote these turns. */
async function contextOfTurns(backend: Backend, turns: Context["turns"]): Promise<Context> {
  let snapshot = EMPTY
  for (const { role, content, controls = [] } of turns) {
    const edges = [0, ...controls.flatMap(({ from, to }) => [from, to])]
    const items = edges.flatMap((from, index): GrammarNode[] => {
      const text = content.slice(from, edges[index + 1])
      return index % 2 === 1 ? [{ kind: "special", token: text }] : text ? [{ kind: "literal", text }] : []
    })
    const grammar: GrammarNode = { kind: "sequence", items }
    const step = { grammar, ...(role && { role }) }
    const append = new LocalAppend(backend, { ...step, context: contextFor(snapshot, step) }, {})
    snapshot = fold(snapshot, await append.run())
  }
  return contextOf(snapshot)
}
