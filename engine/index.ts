import { localRunner } from "./decode/local-runner.ts"
import type { Backend } from "./models/backend.ts"
import { emptyState, type State } from "./program/index.ts"
import { runTemplate } from "./template/index.ts"

export { classifier, type Classifier, type ClassifierOptions, type FittedClassifier } from "./classifier/index.ts"
export { EspalierError, type ErrorCode } from "./errors.ts"
export { evaluate, type EvaluateOptions, type Variant } from "./evaluation/evaluate.ts"
export type { EvaluationReport, EvaluationResult } from "./evaluation/report.ts"
export { capture, gen, json, oneOrMore, optional, recursive, regex, repeat, select } from "./grammar/index.ts"
export { rules, sequence, special, substring, think, zeroOrMore } from "./grammar/index.ts"
export type { GenOptions, Grammar, JsonOptions, Part, RepeatOptions } from "./grammar/index.ts"
export type { RulesOptions, Sampling, SpanOptions, SubstringOptions } from "./grammar/index.ts"
export { quote, type Quote, type QuoteOptions } from "./grammar/index.ts"
export { Matcher } from "./matcher/matcher.ts"
export { gbnf, lark } from "./notation/index.ts"
export type { Backend, LogitsOptions } from "./models/backend.ts"
export { createTokenizer } from "./models/create-tokenizer.ts"
export type { Tokenizer } from "./models/tokenizer.ts"
export { calculator, react, searchTool, tool, type ReactOptions, type Tool } from "./program/index.ts"
export { callTools, type CallToolsOptions, type HistoryMessage, type ToolCall } from "./program/index.ts"
export type { BlockOptions, Message, PendingState, Ranked, RankOptions, State } from "./program/index.ts"
export type { BestOptions, Completion, Effect, ExplainOptions } from "./program/index.ts"
export type { ResultEvent, StreamEvent } from "./program/index.ts"
export type { Candidate, Finish, Origin, Role, SpanInfo, Token } from "./program/trace.ts"

/** The empty state of a model, from which a program starts. `signal` stops every append that is made from it. */
export function start(backend: Backend, options: { signal?: AbortSignal } = {}): State {
  for (const name of Object.keys(options)) {
    if (name !== "signal") console.warn(`start() has no option "${name}", and ignores it. It has signal.`)
  }
  return emptyState({ runner: localRunner(backend), signal: options.signal, template: runTemplate })
}
