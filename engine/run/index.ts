// A run as data, for whatever shows or stores one.
export { choiceAt, explain, type Refusal, type RefusalSource } from "../decode/explain.ts"
export { GrammarTrial, MAX_TRIED_TEXT, type TextVerdict } from "../decode/try-grammar.ts"
export { messageOf } from "../errors.ts"
export { locateQuote, type Quote } from "../grammar/quote.ts"
export type { GrammarNode, SourceText } from "../grammar/nodes.ts"
export { createId } from "../ids.ts"
export {
  effectsOn,
  requestAfter,
  wholeLogProb,
  type AnswerInContext,
  type OptionScorer,
} from "../program/attribution.ts"
export { PART_SIZES, partsOf, type PartSize, type PromptPart } from "../program/prompt-parts.ts"
export { ranked } from "../program/rank.ts"
export { seededRandom } from "../program/seeds.ts"
export { applyEdits, traceNode } from "../program/trace.ts"
export type { Appended, Dropped, Note, Span, TraceNode } from "../program/trace.ts"
export { parseJson } from "../json.ts"
export { parse } from "../schema.ts"
export { answerAt } from "./answer.ts"
export { countsOf, isOverruled, OVERRULED_BELOW, ownTokensOf } from "./counts.ts"
export { usesKept } from "./kept.ts"
export { capturesOf, groupingsOf, groupRuns, plainTextOf, rankingsOf, type Capture, type RunGroup } from "./outcome.ts"
export { fieldsOf, fieldValue, inputValue, isWaiting, outputsOf, runFields, withStates } from "./record.ts"
export type { CellRun, InputValue, Output, OutputOf, Outputs, RunStatus } from "./record.ts"
export { formatRecording, fromRecording, toRecording } from "./recording.ts"
export type { BranchPoint } from "./replay.ts"
export { numericColumns, type Table } from "./table.ts"
export { isOnlyHealed, originOf, tokensIn } from "./spans.ts"
export { chainOf, threadsOf, type Thread } from "./threads.ts"
export { formatTrace, readTrace } from "./trace-file.ts"
