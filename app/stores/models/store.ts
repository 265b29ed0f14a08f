import { create } from "zustand"
import { shallow } from "zustand/shallow"
import { detectGpu, type GpuSupport } from "./gpu-support.ts"
import { selectModel, type Folder, type Selection } from "./selection.ts"
import { saveSettings, storedSettings, type ModelChoice, type ModelSettings } from "./settings.ts"
import type { Loaded, LoadingProgress } from "./worker/protocol.ts"

export type ModelStatus =
  | { phase: "idle" }
  | { phase: "asking"; url: string; answer: (download: boolean) => void }
  | { phase: "loading"; progress?: LoadingProgress; cancel: () => void }
  | ({ phase: "ready" } & Loaded)
  | { phase: "failed"; message: string }

export interface ModelsState {
  settings: ModelSettings
  /** Unknown until the browser has answered, as is `selection`. */
  gpu?: GpuSupport
  suggestion?: string
  /** A browser cannot keep a picked folder, so it lasts as long as the page. */
  folder?: Folder
  selection?: Selection
  status: ModelStatus
  /** The models that cells have asked for by name, beside the selection. */
  others: { selection: Selection; status: ModelStatus }[]
  /** Goes up when the model changes. The token ids of earlier states mean nothing to the new one. */
  epoch: number
}

export const useModels = create<ModelsState>(() => ({
  settings: storedSettings.read(),
  status: { phase: "idle" },
  others: [],
  epoch: 0,
}))

const { getState: get, setState: set } = useModels

let detection: Promise<void> | undefined

/** The model that a run would use. The first call asks the browser about its GPU. */
export async function currentSelection(): Promise<Selection> {
  await (detection ??= detectGpu().then((gpu) => update({ gpu })))
  return get().selection!
}

/** Takes the model that the open notebook's header names, unless the user has a choice of their own. */
export function suggestModel(suggestion: string | undefined): void {
  if (suggestion !== get().suggestion) update({ suggestion })
}

/** With no choice, the page chooses again. */
export function chooseModel(choice: ModelChoice | undefined): void {
  set({ folder: undefined })
  changeSettings({ choice })
}

export function chooseFolder(folder: Folder): void {
  update({ folder })
}

export function changeSettings(change: Partial<ModelSettings>): void {
  update({ settings: { ...get().settings, ...change } })
  saveSettings(get().settings)
}

// Otherwise this tab's next change would write back a key that another tab has forgotten. The rest stays as it is
// here, so that no other tab can unload this one's model.
storedSettings.follow(({ server }) => update({ settings: { ...get().settings, server } }))

function update(change: Partial<ModelsState>): void {
  const { gpu, selection: before, epoch, ...rest } = { ...get(), ...change }
  const selection = gpu && selectModel({ gpu, ...rest })
  // A plan that is the same object means that the loaded model can stay.
  if (selection && before && shallow(selection.plan, before.plan)) selection.plan = before.plan
  set({ ...change, selection, epoch: before && identityOf(before) !== identityOf(selection!) ? epoch + 1 : epoch })
}

function identityOf({ plan, name }: Selection): unknown {
  if (plan.kind === "server") return `${plan.url} ${name}`
  return plan.kind === "cpu" ? plan.source : plan.library ? plan.id : name
}
