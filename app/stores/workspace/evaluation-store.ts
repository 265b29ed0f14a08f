// The answers and scores that evaluations keep, in a database of their own: losing it costs only time.
import { createStore, get, promisifyRequest, set } from "idb-keyval"
import type { EvaluationStore } from "../../../engine/workspace/index.ts"

const store = createStore("espalier-evaluations", "entries")

// `async`, because a browser with storage switched off throws as the database opens.
export const evaluationStore: EvaluationStore = {
  get: async (period, key) => get([period, key], store),
  set: async (period, key, bytes) => set([period, key], bytes, store),
  deleteBefore: async (period) =>
    store("readwrite", (all) => promisifyRequest(all.delete(IDBKeyRange.upperBound([period])))),
}
