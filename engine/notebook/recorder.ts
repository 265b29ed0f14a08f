import type { GrammarNode } from "../grammar/nodes.ts"
import { EMPTY, fold, tokensOf } from "../program/fold.ts"
import type { Appended, Segment, Token, TraceNode } from "../program/trace.ts"
import type { Appending, CellRun, Output, OutputBody, RunEvent, RunStatus } from "./cell-run.ts"
import { createId } from "./notebook.ts"
import { StreamedTokens } from "./streamed-tokens.ts"

/** Gathers the events of a run. An event takes constant time, however long the run; `snapshot` copies. */
export class Recorder {
  readonly id = createId()
  readonly #head: Pick<CellRun, "source" | "seed" | "startedAt" | "model">
  readonly #outputs: Output[] = []
  readonly #nodes: TraceNode[] = []
  readonly #inherited: TraceNode[] = []
  readonly #appending = new Map<string, Appending & StreamedTokens>()
  /** The last snapshot's lists, for as long as they hold, so that a display can tell what did not change. */
  readonly #unchanged: Partial<Pick<CellRun, "outputs" | "nodes" | "inherited">> = {}

  constructor(source: string, seed: number) {
    this.#head = { source, seed, startedAt: Date.now() }
  }

  record(event: RunEvent): void {
    switch (event.type) {
      case "begin": {
        const { id, parent, role } = event
        this.#appending.set(id, Object.assign(new StreamedTokens(), { id, parent }, role && { role }))
        break
      }
      case "tokens":
        this.#appending.get(event.id)?.apply(event)
        break
      case "node": {
        const { id, parent, segment } = event
        const streamed = this.#appending.get(id)
        // A model that died, or was too busy to answer Stop, hands over no segment. What it had streamed still shows.
        const isLost = streamed?.tokens.length && segment.kind === "append" && segment.tokens.length === 0
        this.#appending.delete(id)
        this.#nodes.push({ id, parent, segment: isLost ? this.#cutShort(streamed, segment.grammar) : segment })
        delete this.#unchanged.nodes
        break
      }
      case "inherited":
        this.#appending.delete(event.id)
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

  /** With any other status than `running`, the appends under way end where they are. */
  snapshot(status: RunStatus = "running"): CellRun {
    const running = status === "running"
    for (const append of running ? [] : this.#appending.values()) {
      const { id, parent, tokens } = append
      if (tokens.length === 0) this.#appending.delete(id)
      else this.record({ type: "node", id, parent, segment: this.#cutShort(append) })
    }
    const appending = [...this.#appending.values()]
    return {
      id: this.id,
      status,
      ...this.#head,
      outputs: (this.#unchanged.outputs ??= [...this.#outputs]),
      nodes: (this.#unchanged.nodes ??= [...this.#nodes]),
      inherited: (this.#unchanged.inherited ??= [...this.#inherited]),
      appending: appending.map(({ tokens, ...append }: Appending) => ({ ...append, tokens: [...tokens] })),
      ...(!running && { ms: Math.max(0, Date.now() - this.#head.startedAt) }),
    }
  }

  #cutShort(
    { parent, role, retract, tokens }: Appending,
    grammar: GrammarNode = { kind: "sequence", items: [] },
  ): Appended {
    // Tokens that were taken back are spelled again, but their text is the parent's.
    const retracted = retract > 0 ? this.#tokensOf(parent).slice(-retract) : []
    const textOf = (all: Token[]): string => all.map(({ text }) => text).join("")
    const text = textOf(tokens).slice(textOf(retracted).length)
    const stats = { forwardPasses: 0, cachedTokens: 0, ms: 0, matcherMs: 0 }
    return { kind: "append", role, grammar, text, retract, tokens, spans: [], dropped: [], loose: [], stats }
  }

  #tokensOf(id: string | null): Token[] {
    const segments: Segment[] = []
    let wanted = id
    for (const node of [...this.#inherited, ...this.#nodes].reverse()) {
      if (node.id !== wanted) continue
      segments.push(node.segment)
      wanted = node.parent
    }
    return tokensOf(segments.reduceRight(fold, EMPTY))
  }
}
