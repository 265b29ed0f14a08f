// What the person keeps of a branch or a sample holds through later runs of its cell, until they drop it.
import { statesBehind, type CellRun } from "./record.ts"
import { nodesOf } from "./threads.ts"

/** The run with its sampled appends marked as kept, up to `last` if that is given. */
export function withKept(run: CellRun, label: string, last?: string): CellRun {
  const end = last === undefined ? run.nodes.length : run.nodes.findIndex(({ id }) => id === last) + 1
  const sampled = run.nodes.slice(0, end).filter(({ segment }) => {
    return (
      segment.kind === "append" && (segment.dropped.length > 0 || segment.tokens.some(({ draw }) => draw !== undefined))
    )
  })
  return {
    ...run,
    kept: sampled.length > 0 ? { label, model: run.model, nodes: sampled.map(({ id }) => id) } : undefined,
  }
}

/** Hands what `earlier` kept on to `run`. An append that has no successor there goes along, for a later run to reuse. */
export function carryKept(earlier: CellRun, run: CellRun, successors?: ReadonlyMap<string, string>): CellRun {
  if (!earlier.kept) return run
  const nodes = earlier.kept.nodes.map((id) => successors?.get(id) ?? id)
  const carried = statesBehind(nodes, nodesOf(earlier), nodesOf(run).keys())
  return { ...run, inherited: [...run.inherited, ...carried], kept: { ...earlier.kept, nodes } }
}

/** Whether the run made use of all that is kept. It does not where its prompt, grammar or model has changed. */
export function usesKept({ kept, nodes }: CellRun): boolean {
  const own = new Set(nodes.map(({ id }) => id))
  return kept?.nodes.every((id) => own.has(id)) ?? false
}
