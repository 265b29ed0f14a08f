// The probabilities of options on a server that takes token ids and reports the model's own log probabilities.
import { scoreSequences, type NextTokens } from "../decode/score-sequences.ts"
import { EspalierError } from "../errors.ts"
import type { Context, ScoreRequest } from "../program/runner.ts"
import { abilitiesOf } from "./abilities.ts"
import { contextFull, type TokenBudget } from "./budget.ts"
import type { RequestQueue } from "./queue.ts"
import type { Server, TokenScorer } from "./server.ts"

/** Throws, before any request, if the server cannot score what follows `turns`. */
export function scorerOf(server: Server, turns: Context["turns"], feature: string): TokenScorer {
  const { role } = turns.at(-1)!
  const refuse = (what: string, remedy: string): never => {
    throw new EspalierError("unsupported", `${abilitiesOf(server).label} cannot score ${what}. ${remedy}`)
  }
  if (!server.scorer) return refuse(`options, as ${feature} must`, "Use a local model, llama.cpp or vLLM.")
  if (role === "system" || role === "user") refuse(`options in a ${role} turn`, "Use a local model.")
  if (role !== null && turns[0].role === null)
    refuse("text outside any role before a conversation", "Use a local model.")
  return server.scorer
}

/** The caller holds a place in the queue. */
export async function scoreOnServer(
  { scorer, contextLength, queue, budget }: ServerScoring,
  turns: Context["turns"],
  { options, suffix, briefly }: Pick<ScoreRequest, "options" | "suffix" | "briefly">,
  signal?: AbortSignal,
): Promise<number[]> {
  const endings = ["", ...options.map((option) => option + suffix)]
  const [prompt, ...sequences] = await queue.retry(() => scorer.tokenize(turns, endings, signal), signal)
  // The server caches the prompt, so it counts once.
  budget.spendOnPrompt(prompt.length)

  const nextTokens: NextTokens = async (context, wanted) => {
    if (context.length >= contextLength) throw contextFull(context.length + 1, contextLength)
    if (context.length === 0) throw new EspalierError("invalid-argument", "This model needs some text to go on from.")
    const known = new Map<number, number>()
    for (const id of wanted) {
      if (known.has(id)) continue
      budget.spend(1)
      for (const entry of await queue.retry(() => scorer.force(context, id, signal), signal)) known.set(...entry)
      if (!known.has(id)) throw new EspalierError("model", "The server did not report a token's log probability.")
    }
    return wanted.map((id) => known.get(id)!)
  }
  return scoreSequences(prompt, sequences, nextTokens, { closed: suffix !== "", briefly })
}

interface ServerScoring {
  scorer: TokenScorer
  contextLength: number
  queue: RequestQueue
  budget: TokenBudget
}
