import type { CellRun } from "../../../engine/run/index.ts"
import { suggestedChoice, titleOf } from "../../stores/models/selection.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"

/** Why something cannot be done yet. */
export interface Obstacle {
  message: string
  /** What the page can do about it. `apply` says whether that worked. */
  remedy?: { label: string; apply: () => Promise<boolean> }
}

/** An obstacle to an action such as "branch", if the page's model is not the one that made the run. */
export function otherModel({ model }: CellRun, action: string): Obstacle | undefined {
  const { selection, gpu } = useModels.getState()
  if (model === undefined || !selection || model === selection.name) return undefined
  // A recording may be a stranger's, so it can name only what a notebook can.
  const choice = suggestedChoice(model, gpu!)
  return {
    message: `These tokens are those of ${titleOf(model)}. To ${action}, use that model, or run the cell again first.`,
    remedy: choice && {
      label: `Use it and ${action}`,
      async apply() {
        chooseModel(choice)
        return true
      },
    },
  }
}
