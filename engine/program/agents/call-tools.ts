import { EspalierError } from "../../errors.ts"
import { parseExact, stringifyExact } from "../../grammar/exact-json.ts"
import { gen, toSequence, type Sampling } from "../../grammar/index.ts"
import { ANY, checkSettings, COUNT, fail, SAMPLING_RULES, TEXT } from "../../grammar/options.ts"
import { turnsOf } from "../fold.ts"
import { addNote } from "../host.ts"
import { callsIn, type ToolCall } from "../messages.ts"
import { appendTo, linkOf, type PendingState, type State } from "../state.ts"
import { INPUT_KEY, takesObject, type ToolChoice } from "../tool-use.ts"
import { checkTools, definitionOf, noteOf, runTool, type Tool, type ToolOutcome } from "./tool.ts"
import { fit } from "./conversation.ts"

export interface CallToolsOptions extends Sampling {
  tools: readonly Tool[]
  /** For the model's first turn: `"auto"`, the default, lets it answer; `"required"` or a tool's name makes it call. */
  choice?: "auto" | "required" | (string & {})
  /** The most turns with calls, after which the model must answer. 6 by default. */
  maxSteps?: number
  /** For the answer, and for each call's arguments. 1,000 by default, or less in a short context. */
  maxTokens?: number
}

const DEFAULT_MAX_TOKENS = 1000
/** For the markers around a result, and those of the turn after it. */
const MARKER_TOKENS = 48
const NOTHING = toSequence([])

/**
 * Lets the model call tools in the format that it was trained on, until it answers, and sets `answer`. It can only
 * name one of the tools, with arguments that fit its parameters. For a model with no such format, use `react`.
 * @example const lm = await callTools(model.user`What is 17 * 23?`, { tools: [calculator] })
 */
export function callTools(lm: State | PendingState, options: CallToolsOptions): PendingState {
  checkSettings("callTools", options, {
    tools: ANY,
    choice: TEXT,
    maxSteps: COUNT,
    maxTokens: COUNT,
    ...SAMPLING_RULES,
  })
  const { tools: given, choice: first = "auto", maxSteps = 6, maxTokens: most, ...sampling } = options
  const tools = checkTools("callTools", given)
  const definitions = tools.map(definitionOf)
  const firstChoice = checkChoice(first, tools, maxSteps)
  const list = (state: State): PendingState => appendTo(state, { grammar: NOTHING, tools: definitions })

  return lm.pipe(async (state) => {
    if (!turnsOf(linkOf(state).snapshot)[0]?.role) fail("callTools() needs a conversation. Start it with a role.")
    state = await list(state)
    const context = await linkOf(state).environment.runner.contextLength()
    const maxTokens = most ?? Math.max(1, Math.min(DEFAULT_MAX_TOKENS, Math.floor((context - state.tokenCount) / 4)))
    const grammar = toSequence([gen({ name: "answer", stop: [], maxTokens, ...sampling })])
    /** What is left for calls and results, with the answer set aside. */
    const spare = (at: State): number => context - at.tokenCount - maxTokens - MARKER_TOKENS

    for (let step = 1; ; step++) {
      const mayCall = step <= maxSteps && (step === 1 || spare(state) > maxTokens)
      const choice = !mayCall ? "none" : step === 1 ? firstChoice : "auto"
      state = await state.block({ label: mayCall ? `Step ${step}` : "Final answer" }, async (before) => {
        const replied = await appendTo(before, { role: "assistant", grammar, choice }).catch(reword)
        return answerCalls(replied, tools, (at) => spare(at) / Math.min(maxSteps - step + 1, 3))
      })
      if (state.messages.at(-1)!.role === "assistant") return state
      // A template may write the turns so far in another way, now that they are past.
      state = await list(state)
    }
  })
}

/** The decoder's advice for unfinished arguments names options that only a grammar has. */
function reword(cause: unknown): never {
  if (!(cause instanceof EspalierError && cause.code === "max-tokens")) throw cause
  const message = "The model's turn was too long to finish. Raise the maxTokens of callTools()."
  throw Object.assign(new EspalierError(cause.code, message, { cause }), { partial: cause.partial })
}

/** Runs the calls of the last turn, one after another. They share the tokens that `room` gives. */
async function answerCalls(replied: State, tools: Tool[], room: (at: State) => number): Promise<State> {
  const { segment } = linkOf(replied).node!
  if (segment.kind !== "append") return replied
  const calls = callsIn([segment.message])
  const share = Math.floor(room(replied) / calls.length) - MARKER_TOKENS
  let state = replied
  for (const [index, call] of calls.entries()) {
    const problem = segment.invalidCalls?.find((invalid) => invalid.index === index)?.problem
    const outcome = problem ? refused(call, problem) : await run(call, tools)
    const fitted = await fit(state, outcome.text, share)
    const message = { role: "tool", tool_call_id: call.id, content: fitted.result } as const
    const noted = addNote(state, noteOf(call.function.name, outcome, fitted))
    state = await appendTo(noted, { role: "tool", grammar: NOTHING, message })
  }
  return state
}

function run({ function: { name, arguments: args } }: ToolCall, tools: Tool[]): Promise<ToolOutcome> {
  const tool = tools.find((each) => each.name === name)!
  const definition = definitionOf(tool)
  if (takesObject(definition)) return runTool(tool, args)
  const input = (parseExact(args) as Record<string, unknown>)[INPUT_KEY]
  return runTool(tool, definition.parameters.kind === "json" ? stringifyExact(input) : (input as string))
}

function refused(call: ToolCall, problem: string): ToolOutcome {
  return { arguments: parseExact(call.function.arguments), text: `Error: ${problem}`, failed: true, ms: 0 }
}

function checkChoice(choice: string, tools: Tool[], maxSteps: number): ToolChoice {
  if (choice === "auto") return choice
  if (choice !== "required" && !tools.some(({ name }) => name === choice)) {
    const names = tools.map(({ name }) => `"${name}"`).join(", ")
    fail(`The choice of callTools() must be "auto", "required" or one of ${names}, not ${JSON.stringify(choice)}.`)
  }
  if (maxSteps === 0) fail(`With a maxSteps of 0, callTools() cannot have the choice "${choice}".`)
  return choice === "required" ? choice : { name: choice }
}
