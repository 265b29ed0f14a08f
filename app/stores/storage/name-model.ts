import { isPublicModel } from "../models/selection.ts"
import { useModels } from "../models/store.ts"
import type { Contents } from "../notebook/contents.ts"

/** A notebook that names no model leaves with that of its latest run, so that it gives the same answers elsewhere. */
export function withModelNamed<Leaving extends Contents>(contents: Leaving): Leaving {
  const { notebook, outputs } = contents
  const answered = Object.values(outputs?.runs ?? {}).filter(({ model }) => model !== undefined)
  const model = answered.sort((a, b) => b.startedAt - a.startedAt).at(0)?.model
  if (notebook.model || !model || !isPublicModel(model, useModels.getState().settings)) return contents
  return { ...contents, notebook: { ...notebook, model } }
}
