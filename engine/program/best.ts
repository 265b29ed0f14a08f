import type { GrammarNode } from "../grammar/nodes.ts"
import { checkSettings, type OptionRule } from "../grammar/options.ts"
import { contextOf } from "./fold.ts"
import { append, ask, type Link } from "./link.ts"

export interface BestOptions {
  /** How many texts of each length the search follows: 4 by default, or `count` if that is more. */
  beam?: number
  /** How many results to give at most. By default, as many as the beam is wide. */
  count?: number
}

const DEFAULT_BEAM = 4
const MAX_BEAM = 1000
const WIDTH: OptionRule = [
  `a whole number from 1 to ${MAX_BEAM}`,
  (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_BEAM,
]

export async function best(
  link: Link,
  grammar: GrammarNode,
  settings: BestOptions = {},
): Promise<{ link: Link; logProb: number }[]> {
  checkSettings("best", settings, { beam: WIDTH, count: WIDTH })
  const { beam = Math.max(DEFAULT_BEAM, settings.count ?? 0), count = beam } = settings
  const request = { context: contextOf(link.snapshot), grammar, beam, count }
  const results = []
  for (const { replay, logProb } of await ask(link, (runner, call) => runner.best(request, call))) {
    const written = await append(link, { grammar, replay })
    if (written.error) throw written.error
    results.push({ link: written.link, logProb })
  }
  return results
}
