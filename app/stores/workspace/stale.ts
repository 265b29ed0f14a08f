// A run is fresh for as long as all that it was made from stands: its source, its inputs, the model, the runs above.
import type { CellRun, InputValue } from "../../../engine/notebook/cell-run.ts"
import type { Cell } from "../../../engine/notebook/notebook.ts"

/** What a run was made from, beside its source and inputs. */
export interface Basis {
  /** The cell's kind and name. */
  form: string
  /** The ids of the runs above it, joined. */
  above: string
}

/** Marks a run as stale whatever else holds. */
export const NO_BASIS: Basis = { form: "", above: "" }

export function isRunnable(cell: Cell): boolean {
  return cell.kind !== "markdown"
}

/** The basis that each runnable cell would have if it ran now, by cell id. */
export function basesNow(cells: Cell[], runs: Record<string, CellRun>): Map<string, Basis> {
  const bases = new Map<string, Basis>()
  let above = ""
  for (const cell of cells.filter(isRunnable)) {
    bases.set(cell.id, { form: `${cell.kind} ${cell.name ?? ""}`, above })
    // An empty cell defines nothing, so adding one changes nothing.
    if (cell.source.trim()) above += `${runs[cell.id]?.id ?? "unrun"} `
  }
  return bases
}

export function findStale(
  cells: Cell[],
  runs: Record<string, CellRun>,
  inputs: Record<string, InputValue>,
  basisOf: (run: CellRun) => Basis | undefined,
): Record<string, true> {
  const bases = basesNow(cells, runs)
  const stale: Record<string, true> = {}
  let belowStale = false
  for (const cell of cells.filter(isRunnable)) {
    const run: CellRun | undefined = runs[cell.id]
    if (!run) continue
    const [then, now] = [basisOf(run), bases.get(cell.id)]
    belowStale ||=
      run.source !== cell.source || then?.form !== now?.form || then?.above !== now?.above || hasOldInput(run, inputs)
    if (belowStale && run.status !== "running") stale[cell.id] = true
  }
  return stale
}

function hasOldInput({ outputs }: CellRun, inputs: Record<string, InputValue>): boolean {
  return outputs.some(
    (output) =>
      output.type === "input" &&
      Object.hasOwn(inputs, output.name) &&
      String(inputs[output.name]) !== String(output.value),
  )
}
