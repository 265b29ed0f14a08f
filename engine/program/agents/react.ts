import { EspalierError } from "../../errors.ts"
import { gen, Grammar, select } from "../../grammar/index.ts"
import { ANY, checkSettings, COUNT, TEXT } from "../../grammar/options.ts"
import { addNote } from "../host.ts"
import { linkOf, type PendingState, type State } from "../state.ts"
import { fit, reply, tell } from "./conversation.ts"
import { checkTools, describe, grammarOf, noteOf, runTool, type Tool } from "./tool.ts"

export interface ReactOptions {
  tools: readonly Tool[]
  /** The most tool calls, after which the model must answer. 6 by default. */
  maxSteps?: number
  /** Replaces the text that lists the tools and explains the steps. Give `""` if earlier turns have done that. */
  instructions?: string
}

/** In tokens. */
interface Budget {
  context: number
  thought: number
  arguments: number
  answer: number
}

/** For a step's role markers and fixed words, and those of the closing turn, even at a token a character. */
const FIXED_TOKENS = 160

/**
 * Answers the question in `lm` by a loop of thought, action and observation, and sets `answer`. The model can only
 * name one of the tools, with arguments that fit its schema.
 * @example const lm = await react(model.user`What is 17 * 23?`, { tools: [calculator] })
 */
export function react(lm: State | PendingState, options: ReactOptions): PendingState {
  checkSettings("react", options, { tools: ANY, maxSteps: COUNT, instructions: TEXT })
  const tools = checkTools("react", options.tools)
  const { maxSteps = 6, instructions = instructionsFor(tools) } = options

  return lm.pipe(async (state) => {
    if (instructions) state = await instruct(state, instructions)
    const budget = await budgetFor(state)
    for (let step = 1; step <= maxSteps && spareTokens(state, budget) > 0; step++) {
      let hasAnswered = false
      state = await state.block({ label: `Step ${step}` }, async (before) => {
        const { after, chosen } = await decide(before, tools, budget)
        hasAnswered = !chosen
        return chosen ? act(after, chosen, budget, maxSteps - step + 1) : answer(after, budget)
      })
      if (hasAnswered) return state
    }
    return state.block({ label: "Final answer" }, async (before) => {
      const told = await instruct(before, "No more actions are possible. Answer the question from what you know now.")
      return answer(await reply(told, "Answer:"), budget)
    })
  })
}

function instructionsFor(tools: Tool[]): string {
  return `You have these tools:
${tools.map((tool) => `- ${describe(tool)}`).join("\n")}

Work in steps. Write "Thought:" and one sentence. Then write "Action:", a tool's name and its arguments, and wait for \
the observation. Once you know the answer, write "Answer:" in place of an action.`
}

/** Goes on in the user's turn if that is the open one, since many chat templates need the roles to alternate. */
function instruct(lm: State, text: string): PendingState {
  return lm.messages.at(-1)?.role === "user" ? lm.add("\n\n", text) : tell(lm, text)
}

/** Thinks, and then picks a tool or starts the answer. */
async function decide(lm: State, tools: Tool[], budget: Budget): Promise<{ after: State; chosen?: Tool }> {
  const choices = new Map(tools.map((tool) => [`Action: ${tool.name} `, tool]))
  const thought = await reply(lm, "Thought: ", gen({ stop: "\n", maxTokens: budget.thought }), "\n")
  const after = await thought.add(select([...choices.keys(), "Answer:"]))
  return { after, chosen: choices.get(addedText(thought, after)) }
}

function answer(lm: State, budget: Budget): PendingState {
  const stop = lm.messages.length > 0 ? ["\nThought:", "\nAction:", "\nObservation:"] : "\n"
  return lm.add(" ", gen({ name: "answer", stop, maxTokens: budget.answer }))
}

/** Writes the arguments, calls the tool and shows the model what came of it. */
async function act(lm: State, tool: Tool, budget: Budget, stepsLeft: number): Promise<State> {
  let called: State
  try {
    called = await lm.add(new Grammar({ maxTokens: budget.arguments, ...grammarOf(tool).node }))
  } catch (error) {
    if (!(error instanceof EspalierError && error.code === "max-tokens")) throw error
    const result = "Error: The arguments were too long."
    const note = { name: tool.name, arguments: null, result, failed: true, trimmed: 0, ms: 0 }
    return tell(addNote(lm, { type: "tool", ...note }), `Observation: ${result}`)
  }

  const outcome = await runTool(tool, addedText(lm, called))
  // One long result must not starve the next few.
  const share = (budget.context - called.tokenCount - budget.answer - FIXED_TOKENS) / Math.min(stepsLeft, 3)
  const shown = await fit(called, outcome.text, Math.floor(share))
  return tell(addNote(called, noteOf(tool.name, outcome, shown)), `Observation: ${shown.result}`)
}

async function budgetFor(lm: State): Promise<Budget> {
  const context = await linkOf(lm).environment.runner.contextLength()
  const share = (most: number): number => Math.max(1, Math.min(most, Math.floor((context - lm.tokenCount) / 8)))
  return { context, thought: share(100), arguments: share(500), answer: share(300) }
}

/** What would be left for an observation after the longest possible step, with the final answer set aside. */
function spareTokens(lm: State, budget: Budget): number {
  return budget.context - lm.tokenCount - budget.thought - budget.arguments - budget.answer - FIXED_TOKENS
}

function addedText(before: State, after: State): string {
  return after.text.slice(before.text.length)
}
