import { EspalierError } from "../../../engine/errors.ts"
import type { CellRun, OutputBody } from "../../../engine/notebook/cell-run.ts"
import type { TraceNode } from "../../../engine/program/trace.ts"

/** Throws unless the run's states form a tree that holds every state that its outputs name. */
export function checkLineage({ inherited, nodes, outputs }: Pick<CellRun, "inherited" | "nodes" | "outputs">): void {
  const lineage = new Lineage()
  for (const node of [...inherited, ...nodes]) lineage.add(node)
  for (const output of outputs) lineage.requireFor(output)
}

/** Follows a run's nodes, to see that they form a tree: each is new, and comes after its parent. */
export class Lineage {
  readonly #known = new Set<string | null>([null])

  add(node: Pick<TraceNode, "id" | "parent">): void {
    this.admit(node)
    this.#known.add(node.id)
  }

  /** Throws unless the node could be added. */
  admit({ id, parent }: Pick<TraceNode, "id" | "parent">): void {
    this.require(parent)
    if (this.#known.has(id)) throw new EspalierError("invalid-argument", "a state occurs twice")
  }

  require(node: string | null): void {
    if (!this.#known.has(node)) throw new EspalierError("invalid-argument", "a state is missing")
  }

  requireFor(output: OutputBody): void {
    if (output.type === "state") this.require(output.node)
    if (output.type === "error") this.require(output.partial ?? null)
  }
}
