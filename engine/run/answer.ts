import { answerIn, type AnswerInContext } from "../program/attribution.ts"
import { EMPTY, fold } from "../program/fold.ts"
import type { Appended, Span } from "../program/trace.ts"
import type { CellRun } from "./record.ts"
import { chainOf, nodesOf } from "./threads.ts"

/** A span of the append `node`, with the prompt that led to it. */
export function answerAt(run: CellRun, node: string, span: Span): AnswerInContext {
  const chain = chainOf(run, nodesOf(run).get(node)).map(({ segment }) => segment)
  const append = chain.pop() as Appended
  return answerIn(chain.reduce(fold, EMPTY), append, span)
}
