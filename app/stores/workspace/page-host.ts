// The page's answers to `ask` and `search`, each written down among the run's outputs.
import { EspalierError } from "../../../engine/errors.ts"
import type { CellRun, OutputBody } from "../../../engine/notebook/cell-run.ts"
import type { SearchRecord } from "../../../engine/search/index.ts"
import type { PageHost } from "../sandbox/sandbox.ts"
import { pageSearch } from "../search/page-search.ts"
import { waitForAnswer } from "./asks.ts"

export const MAX_SEARCHES = 200

type AddOutput = (output: OutputBody) => (replacement: OutputBody) => void

/** With `replay`, a question or search that the earlier run made too gets the answer that it got then. */
export function pageHost(runId: string, add: AddOutput, replay: CellRun | undefined): PageHost {
  const earlier = new Set(replay?.outputs)
  const recall = <Value>(read: (output: OutputBody) => Value | undefined): Value | undefined => {
    const output = [...earlier].find((each) => read(each) !== undefined)
    return output && earlier.delete(output) ? read(output) : undefined
  }
  let searches = 0

  return {
    async ask(label, signal) {
      const update = add({ type: "ask", label })
      const answer =
        recall((output) => (output.type === "ask" && output.label === label ? output.answer : undefined)) ??
        (await waitForAnswer(runId, signal))
      update({ type: "ask", label, answer })
      return answer
    },

    async search(query, options, signal) {
      if (++searches > MAX_SEARCHES)
        throw new EspalierError("limit", `A cell may search ${MAX_SEARCHES} times at most.`)
      const output = { type: "search", query: typeof query === "string" ? query.slice(0, 1000) : "" } as const
      const update = add(output)
      const onRecord = (record: SearchRecord): void => update({ ...output, record })
      const record = recall((each) => (each.type === "search" && each.query === query ? each.record : undefined))
      if (!record) return pageSearch(query, options, { signal, onRecord })
      onRecord(record)
      if (record.error !== undefined) throw new EspalierError("search", record.error)
      return record.results
    },
  }
}
