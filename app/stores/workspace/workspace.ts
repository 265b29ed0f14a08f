// The page's workspace: cells run in the sandbox, on the model that the page has chosen.
import { useStore } from "zustand"
import { cellOf, createWorkspace, type WorkspaceCell, type WorkspaceState } from "../../../engine/workspace/index.ts"
import { toast } from "../../ui/toast.tsx"
import { currentSelection, useModels } from "../models/store.ts"
import { useNotebook } from "../notebook/store.ts"

const MAX_SEARCHES = 200

// Each part loads at its first use.
export const workspace = createWorkspace({
  async openExecutor() {
    const [{ createSandbox }] = await Promise.all([import("../sandbox/frame.ts"), currentSelection()])
    return createSandbox()
  },
  loadModel: async (name, signal) => (await import("../models/lifecycle.ts")).loadModel(signal, name),
  evaluations: {
    loadStore: async () => (await import("./evaluation-store.ts")).evaluationStore,
    keyOf: ({ id }) => id,
  },
  toUtf8: async (...call) => (await import("./reader.ts")).toUtf8(...call),
  search: async (...call) => (await import("../search/page-search.ts")).pageSearch(...call),
  loadIndexer: async () => (await import("../documents/indexer.ts")).pageIndexer,
  maxSearches: MAX_SEARCHES,
  onNotice: (message, tone) => toast(message, { tone }),
})

export function useWorkspace<Value>(select: (state: WorkspaceState) => Value): Value {
  return useStore(workspace.store, select)
}

/** Undefined for a moment, where the notebook has a cell that the workspace has yet to hear of. */
export function useWorkspaceCell(cellId: string): WorkspaceCell | undefined {
  return useWorkspace((state) => cellOf(state, cellId))
}

useNotebook.subscribe((now, before) => {
  if (now.opened === before.opened && now.notebook.cells !== before.notebook.cells)
    workspace.setCells(now.notebook.cells)
})

useModels.subscribe(({ selection, epoch }, before) => {
  if (selection && (!before.selection || epoch !== before.epoch)) workspace.setModel(selection.name)
})
