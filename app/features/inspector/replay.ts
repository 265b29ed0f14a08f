// A branch is the cell run again through a runner that knows what the model said the first time.
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { contextOf, EMPTY } from "../../../engine/program/fold.ts"
import type { AppendRequest, Runner } from "../../../engine/program/runner.ts"
import type { Appended, Candidate, Token } from "../../../engine/program/trace.ts"
import { snapshotsOf } from "../output/tally.ts"

export interface Choice {
  /** The append, and the token that it sampled. */
  node: string
  token: Token
  /** What is to stand there instead. */
  candidate: Candidate
}

export interface Replay {
  wrap: (runner: Runner) => Runner
  /** Whether the program came to the append of the choice. It does not if it has changed, or rolls its own dice. */
  reached: () => boolean
}

/**
 * An append that `run` made from the same context under the same grammar takes its recorded tokens, without the
 * model. That of the choice takes them up to the chosen one. Whatever follows from it has a new context, and so is
 * generated afresh, while forks that do not depend on it stay as they were.
 */
export function replayOf(run: CellRun, choice: Choice): Replay {
  const snapshots = snapshotsOf(run)
  const unused = run.nodes.flatMap(({ id, parent, segment }) =>
    segment.kind === "append" ? [{ id, parent, segment, grammar: JSON.stringify(segment.grammar) }] : [],
  )
  let reached = false

  function recordedDraws({ role, grammar, context }: AppendRequest): Token[] | undefined {
    const asked = JSON.stringify(grammar)
    const index = unused.findIndex(
      (append) =>
        append.grammar === asked &&
        append.segment.role === role &&
        contextOf(snapshots.get(append.parent ?? "") ?? EMPTY).ids.join() === context.ids.join(),
    )
    if (index < 0) return undefined
    const [{ id, segment }] = unused.splice(index, 1)
    if (id !== choice.node) return drawsOf(segment)
    reached = true
    const before = drawsOf(segment).filter(({ draw }) => draw! < choice.token.draw!)
    return [...before, substitute(choice)]
  }

  return {
    reached: () => reached,
    wrap: (runner) => rewriting(runner, (request) => ({ ...request, replay: recordedDraws(request) })),
  }
}

/** A runner that changes each append's request on its way. */
export function rewriting(runner: Runner, rewrite: (request: AppendRequest) => AppendRequest): Runner {
  return {
    append: (request, options) => runner.append(rewrite(request), options),
    score: (request, options) => runner.score(request, options),
    contextLength: () => runner.contextLength(),
  }
}

/** The tokens that an append sampled, in order. Of one that a stop cut, the whole is among the dropped. */
function drawsOf({ tokens, dropped }: Appended): Token[] {
  const byDraw = new Map([...tokens, ...dropped.map(({ token }) => token)].map((token) => [token.draw, token]))
  byDraw.delete(undefined)
  return [...byDraw.values()].sort((a, b) => a.draw! - b.draw!)
}

function substitute({ token, candidate: { id, text, logProb } }: Choice): Token {
  const { origin, candidates, runnersUp, logMass, entropy, draw } = token
  return { text, origin, id, logProb, candidates, runnersUp, logMass, entropy, draw }
}
