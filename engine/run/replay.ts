// Running a record again. What the cell asks for a second time is answered from the record, with no model.
import type { IndexSummary, Passage } from "../documents/document.ts"
import type { FileStamp } from "../files/attachment.ts"
import { childrenOf, isBareSequence, type GrammarNode } from "../grammar/nodes.ts"
import { hash } from "../ids.ts"
import { parseJson } from "../json.ts"
import { isRecord } from "../program/copy-plain.ts"
import type { AppendRequest } from "../program/runner.ts"
import type { Appended, Candidate, Token, TraceNode } from "../program/trace.ts"
import type { Grid } from "./grid.ts"
import { ancestry, gridsOf, outputsOf, type CellRun, type OutputOf, type RecordedCall } from "./record.ts"
import { nodesOf } from "./threads.ts"

/** One sampled token of a run, and what is to stand there instead. */
export interface BranchPoint {
  /** The append that sampled `token`. */
  node: string
  token: Token
  candidate: Candidate | OtherOption
}

/** An option of the `select` whose first sampled token is the branch's. */
interface OtherOption {
  option: string
  insteadOf: string
}

/** Which parts of a record to reuse. Whatever else the cell asks for is done afresh. */
export interface Reuse {
  /** Its answers to `ask`, and its searches. */
  answers?: boolean
  /** All that its model did, or only these appends. */
  model?: true | string[]
  branch?: BranchPoint
  /** An append whose grammar has changed, as with a date in its prompt, still takes the recorded one's place. */
  loosely?: boolean
}

/** Where in a run a call is made: the state, and a way to find the nodes that lead to it. */
export interface CallSite {
  state: string | null
  model?: string
  find: (id: string) => TraceNode | undefined
}

/** A recorded append, or the tokens to feed the decoder where the run is to branch. */
export type Recalled = { segment: Appended } | { draws: Token[] }

/**
 * An append or a call is reused where it is made from the same context as before, so whatever follows from a change is
 * generated afresh, while forks that do not depend on it stay as they were. Each part is reused once.
 */
export class Replay {
  /** The model that made the record. */
  readonly model: string | undefined
  /** The id of each append that was reused or branched, with that of the node that took its place. */
  readonly successors = new Map<string, string>()
  /** An append was reused only loosely. */
  hasDiverged = false
  /** Those of its evaluations. A branch may change what any row does, so it has none. */
  readonly grids: Grid[]
  readonly #reuse: Reuse
  readonly #asks: OutputOf<"ask">[]
  readonly #searches: OutputOf<"search">[]
  readonly #files: FileStamp[]
  readonly #indexes: OutputOf<"index">[]
  readonly #retrievals: OutputOf<"retrieval">[]
  readonly #appends = new Map<string, { id: string; segment: Appended }[]>()
  readonly #calls = new Map<string, RecordedCall[]>()
  /** A hash of the context at each node, of both runs. */
  readonly #contexts = new Map<string, number>()

  constructor(run: CellRun, reuse: Reuse) {
    this.model = reuse.model === true ? run.model : run.kept?.model
    this.grids = reuse.model === true && !reuse.branch ? gridsOf(run) : []
    this.#reuse = reuse
    this.#files = run.files ?? []
    this.#indexes = reuse.answers ? outputsOf(run, "index") : []
    this.#retrievals = reuse.answers ? outputsOf(run, "retrieval") : []
    this.#asks = reuse.answers ? outputsOf(run, "ask").filter(({ answer }) => answer !== undefined) : []
    this.#searches = reuse.answers ? outputsOf(run, "search").filter(({ record, error }) => record ?? error) : []

    const find = (id: string): TraceNode | undefined => nodesOf(run).get(id)
    const partial = outputsOf(run, "error").map((error) => error.partial)
    for (const { id, parent, segment } of reuse.model === true
      ? run.nodes
      : (reuse.model ?? []).map((id) => find(id)!)) {
      if (segment.kind !== "append") continue
      // An append that was stopped, or whose model failed, says nothing of what a second try would give.
      const isCutShort = segment.failure ? ["aborted", "model"].includes(segment.failure.code) : partial.includes(id)
      if (isCutShort && id !== reuse.branch?.node) continue
      addTo(this.#appends, this.#key({ state: parent, model: segment.model, find }, segment.role), { id, segment })
    }
    for (const call of reuse.model === true ? (run.calls ?? []) : []) {
      addTo(this.#calls, this.#key({ ...call, find }, [call.method, call.request]), call)
    }
  }

  answer(label: string): string | undefined {
    return take(this.#asks, (ask) => ask.label === label)?.answer
  }

  search(query: string): OutputOf<"search"> | undefined {
    return take(this.#searches, (search) => search.query === query)
  }

  index(key: string): IndexSummary | undefined {
    return this.#indexes.find((index) => index.key === key)?.summary
  }

  retrieval(request: Omit<OutputOf<"retrieval">, "type" | "passages">): Passage[] | undefined {
    const fields = ["key", "query", "count", "minScore"] as const
    return this.#retrievals.find((each) => fields.every((field) => each[field] === request[field]))?.passages
  }

  hasRead({ name, hash }: FileStamp): boolean {
    return this.#files.some((stamp) => stamp.name === name && stamp.hash === hash)
  }

  call(site: CallSite, method: string, request: unknown): RecordedCall | undefined {
    return this.#calls.get(this.#key(site, [method, request]))?.shift()
  }

  /** `node` is the id of the new append. */
  append(site: CallSite, node: string, request: AppendRequest): Recalled | undefined {
    const candidates = this.#appends.get(this.#key(site, request.role)) ?? []
    const exact = take(candidates, ({ segment }) => fulfils(segment, request))
    const found = exact ?? (this.#reuse.loosely ? candidates.shift() : undefined)
    if (!found) return undefined
    this.hasDiverged ||= !exact
    this.successors.set(found.id, node)
    const { branch } = this.#reuse
    return found.id === branch?.node ? { draws: drawsUpTo(found.segment, branch) } : { segment: found.segment }
  }

  #key({ state, model, find }: CallSite, request: unknown): string {
    const contexts = this.#contexts
    for (const { id, parent, segment } of ancestry(state, find, contexts)) {
      const before = contexts.get(parent ?? "") ?? 0
      const step =
        segment.kind === "append"
          ? [segment.role, segment.text, segment.tools, segment.tokens.map((token) => token.id)]
          : (segment.kind === "open" || segment.kind === "close") && segment.kind
      contexts.set(id, step ? hash(JSON.stringify([before, step])) : before)
    }
    return JSON.stringify([contexts.get(state ?? "") ?? 0, model, request])
  }
}

/** With tools, the recorded grammar is in the model's format, and so says little of what was asked for. */
function fulfils(segment: Appended, { grammar, tools, choice, message }: AppendRequest): boolean {
  if (choice ?? segment.choice) return same([segment.choice, segment.answer], [choice, grammar])
  if (tools ?? message ?? segment.tools ?? segment.message)
    return same([segment.tools, segment.message], [tools, message])
  return isMadeFrom(segment.grammar, grammar)
}

function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a, comparable) === JSON.stringify(b, comparable)
}

/** The record of an opening `think` has the model's markers around it, which the request lacks. */
function isMadeFrom(recorded: GrammarNode, requested: GrammarNode): boolean {
  const [made, asked] = [itemsOf(recorded), itemsOf(requested)]
  if (asked[0]?.kind !== "think") return same(made, asked)
  const restAt = made.length - (asked.length - 1)
  const isMarker = (item: GrammarNode): boolean =>
    item.kind === "special" || (item.kind === "literal" && item.text.trim() === "")
  const thought = made.slice(0, restAt).filter((item) => !isMarker(item))
  return same([...thought.map((item) => ({ ...item, until: undefined })), ...made.slice(restAt)], asked)
}

/** Releases write one Zod schema with its keywords in different orders, and the first had no `doubles`. */
function comparable(key: string, value: unknown): unknown {
  if (key === "doubles") return undefined
  if (key === "schema" && typeof value === "string")
    return { parsed: parseJson(value), digits: value.match(/\d{16,}/g) }
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value
}

function itemsOf(node: GrammarNode): GrammarNode[] {
  return isBareSequence(node) ? childrenOf(node).flatMap(itemsOf) : [node]
}

/** The tokens that an append sampled, in order. Of one that a stop cut, the whole is among the dropped. */
function drawsOf({ tokens, dropped }: Appended): Token[] {
  const byDraw = new Map([...tokens, ...dropped.map(({ token }) => token)].map((token) => [token.draw, token]))
  byDraw.delete(undefined)
  return [...byDraw.values()].sort((a, b) => a.draw! - b.draw!)
}

function drawsUpTo(segment: Appended, { token, candidate }: BranchPoint): Token[] {
  const { origin, candidates, runnersUp, logMass, entropy, draw } = token
  const before = drawsOf(segment).filter((each) => each.draw! < draw!)
  if ("option" in candidate) return [...before, { text: candidate.option, origin, option: candidate.option, draw }]
  const { id, text, logProb } = candidate
  return [...before, { text, origin, id, logProb, candidates, runnersUp, logMass, entropy, draw }]
}

function addTo<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item])
}

function take<Item>(items: Item[], suits: (item: Item) => boolean): Item | undefined {
  const index = items.findIndex(suits)
  return index < 0 ? undefined : items.splice(index, 1)[0]
}
