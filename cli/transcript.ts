// Trace events interleave, fork and take tokens back. A terminal or a stream can only be added to.
import { EMPTY, fold, textOf, tokensOf, turnsOf, type Snapshot } from "../engine/program/fold.ts"
import type { Note, Origin, Role, Token, TraceEvent, TraceNode } from "../engine/program/trace.ts"

export type Piece =
  | { type: "role"; role: Role }
  | { type: "text"; text: string; origin: Origin }
  /** What follows goes on from another state, whose text ends with `after`. */
  | { type: "fork"; after: string }
  /** A silent block, whose text is left out. */
  | { type: "folded"; label: string }
  /** The last text sent was a stop after all, and one too long to have been held back. */
  | { type: "retract"; text: string }
  | { type: "note"; note: Note }

/** The model's latest characters wait, since they may turn out to be a stop. */
export const HELD_CHARACTERS = 24
const FORK_EXCERPT = 40

interface Place {
  snapshot: Snapshot
  /** For each open block, whether it is silent. */
  silent: boolean[]
}

interface Append {
  parent: Place
  role?: Role
  /** How many of the parent's tokens it has taken back, to spell them again. */
  retract: number
  tokens: Token[]
  /** What has been sent of its text. Undefined before its heading. */
  sent?: string
  result?: Place
}

const START: Place = { snapshot: EMPTY, silent: [] }

/** Turns a run's trace into pieces in reading order, one append after another. */
export class Transcript {
  readonly #send: (piece: Piece) => void
  readonly #places = new Map<string | null, Place>()
  /** In the order in which they began. Only the first is being sent. */
  readonly #appends = new Map<string, Append>()
  #last = EMPTY.transcript

  constructor(send: (piece: Piece) => void) {
    this.#send = send
  }

  hear(event: TraceEvent): void {
    const append = this.#appends.get(event.id)
    if (event.type === "begin") {
      this.#appends.set(event.id, { parent: this.#placeOf(event.parent), role: event.role, retract: 0, tokens: [] })
    } else if (event.type === "node") {
      this.#place(event, append)
    } else if (append) {
      append.retract += Math.max(0, event.retract - append.tokens.length)
      append.tokens = [...append.tokens.slice(0, Math.max(0, append.tokens.length - event.retract)), ...event.tokens]
    }

    for (const [id, first] of this.#appends) {
      if (!first.parent.silent.includes(true)) this.#sendText(first)
      if (!first.result) break
      if (first.sent !== undefined || first.parent.snapshot.transcript === this.#last) {
        this.#last = first.result.snapshot.transcript
      }
      this.#appends.delete(id)
    }
  }

  #placeOf(id: string | null): Place {
    return this.#places.get(id) ?? START
  }

  #place({ id, parent, segment }: TraceNode, append: Append | undefined): void {
    let { snapshot, silent } = this.#placeOf(parent)
    if (!silent.includes(true)) {
      if (segment.kind === "note") this.#send({ type: "note", note: segment.note })
      if (segment.kind === "open" && segment.silent) {
        this.#send({ type: "folded", label: segment.name ?? segment.label ?? "" })
      }
    }
    if (segment.kind === "open") silent = [...silent, segment.silent]
    if (segment.kind === "close") silent = silent.slice(0, -1)
    snapshot = fold(snapshot, segment)
    this.#places.set(id, { snapshot, silent })
    if (append && segment.kind === "append") {
      Object.assign(append, { retract: segment.retract, tokens: segment.tokens, result: { snapshot, silent } })
    }
  }

  #sendText(append: Append): void {
    const { parent, tokens, retract, result } = append
    // On a server, a turn opens without any token.
    if (tokens.length === 0 && append.sent === undefined && !(append.role && result)) return
    append.sent ??= this.#sendHeading(append)
    const respelled = retract > 0 ? spell(tokensOf(parent.snapshot).slice(-retract)).length : 0
    const text = spell(tokens).slice(respelled)
    if (!text.startsWith(append.sent)) {
      // Midway, the tokens that were taken back may be about to return in another spelling.
      if (!result && append.sent.startsWith(text)) return
      let kept = 0
      while (text[kept] === append.sent[kept]) kept++
      this.#send({ type: "retract", text: append.sent.slice(kept) })
      append.sent = text.slice(0, kept)
    }

    let end = -respelled
    for (const { text: spelling, origin } of tokens) {
      end += spelling.length
      if (end <= append.sent.length) continue
      if (!result && origin !== "given" && text.length - end < HELD_CHARACTERS) return
      this.#send({ type: "text", text: text.slice(append.sent.length, end), origin })
      append.sent = text.slice(0, end)
    }
  }

  #sendHeading({ parent: { snapshot }, role }: Append): "" {
    const forks = snapshot.transcript !== this.#last
    if (forks) this.#send({ type: "fork", after: textOf(snapshot).slice(-FORK_EXCERPT) })
    const heading = role ?? (forks ? turnsOf(snapshot).at(-1)?.role : undefined)
    if (heading) this.#send({ type: "role", role: heading })
    return ""
  }
}

function spell(tokens: Token[]): string {
  return tokens.map(({ text }) => text).join("")
}
