import type { TraceNode } from "../program/trace.ts"
import type { Appending, CellRun, Output, OutputBody, RunEvent, RunStatus } from "./cell-run.ts"
import { createId } from "./notebook.ts"

/** Gathers the events of a run. An event takes constant time, however long the run; `snapshot` copies. */
export class Recorder {
  readonly id = createId()
  readonly #head: Pick<CellRun, "source" | "seed" | "startedAt" | "model">
  readonly #outputs: Output[] = []
  readonly #nodes: TraceNode[] = []
  readonly #inherited: TraceNode[] = []
  readonly #appending = new Map<string, Appending>()
  /** The last snapshot's lists, for as long as they hold, so that a display can tell what did not change. */
  readonly #unchanged: Partial<Pick<CellRun, "outputs" | "nodes" | "inherited">> = {}

  constructor(source: string, seed: number) {
    this.#head = { source, seed, startedAt: Date.now() }
  }

  record(event: RunEvent): void {
    switch (event.type) {
      case "begin": {
        const { id, parent, role } = event
        this.#appending.set(id, { id, parent, ...(role && { role }), retract: 0, tokens: [] })
        break
      }
      case "tokens": {
        const append = this.#appending.get(event.id)
        if (!append) break
        append.retract += Math.max(0, event.retract - append.tokens.length)
        append.tokens.length = Math.max(0, append.tokens.length - event.retract)
        for (const token of event.tokens) append.tokens.push(token)
        break
      }
      case "node":
        this.#appending.delete(event.id)
        this.#nodes.push({ id: event.id, parent: event.parent, segment: event.segment })
        delete this.#unchanged.nodes
        break
      case "inherited":
        this.#inherited.push({ id: event.id, parent: event.parent, segment: event.segment })
        delete this.#unchanged.inherited
        break
      case "output":
        this.add(event.output)
    }
  }

  /** Returns a function that replaces the output, as when a question has its answer. */
  add(output: OutputBody): (replacement: OutputBody) => void {
    const index = this.#outputs.length
    const after = this.#nodes.length
    const put = (body: OutputBody): void => {
      this.#outputs[index] = { ...body, after }
      delete this.#unchanged.outputs
    }
    put(output)
    return put
  }

  setModel(model: string | undefined): void {
    if (model !== undefined) this.#head.model = model
  }

  snapshot(status: RunStatus = "running"): CellRun {
    const running = status === "running"
    const appending = running ? [...this.#appending.values()] : []
    return {
      id: this.id,
      status,
      ...this.#head,
      outputs: (this.#unchanged.outputs ??= [...this.#outputs]),
      nodes: (this.#unchanged.nodes ??= [...this.#nodes]),
      inherited: (this.#unchanged.inherited ??= [...this.#inherited]),
      appending: appending.map((append) => ({ ...append, tokens: [...append.tokens] })),
      ...(!running && { ms: Math.max(0, Date.now() - this.#head.startedAt) }),
    }
  }
}
