// Trace events interleave, fork and take tokens back. A terminal or a stream can only be added to.
import { EMPTY, textOf, turnsOf } from "./fold.ts"
import type { Link } from "./link.ts"
import type { Note, Origin, Role, Token, TokenDelta, TraceEvent } from "./trace.ts"

export type StreamEvent =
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

interface OpenAppend {
  parent: Link
  role?: Role
  /** The tokens whose text has been sent, the parent's included. The last is on top. */
  sent: Link["snapshot"]["transcript"]["tokens"]
  unsent: Token[]
  /** Text that has been sent beyond those tokens: the text of tokens that were taken back. */
  ahead: string
  hasHeading?: true
  result?: Link
}

/** Turns a trace into events in reading order, one append after another. It keeps no state alive. */
export class TextStream {
  readonly #send: (event: StreamEvent) => void
  /** For each block that is open in a state, whether it is silent. */
  readonly #silent = new WeakMap<Link, boolean[]>()
  /** In the order in which they began. Only the first is being sent. */
  readonly #appends = new Map<string, OpenAppend>()
  #last: Link["snapshot"]["transcript"]

  /** The reader has the text of `base` already. */
  constructor(send: (event: StreamEvent) => void, base?: Link) {
    this.#send = send
    this.#last = (base?.snapshot ?? EMPTY).transcript
  }

  readonly hear = (event: TraceEvent, link: Link): void => {
    const append = this.#appends.get(event.id)
    if (event.type === "begin") {
      const sent = link.snapshot.transcript.tokens
      this.#appends.set(event.id, { parent: link, role: event.role, sent, unsent: [], ahead: "" })
    } else if (event.type === "node") {
      this.#enter(link)
      if (append) append.result = link
    } else if (append) {
      applyDelta(append, event)
    }

    for (const [id, first] of this.#appends) {
      if (!this.#silent.get(first.parent)?.includes(true)) this.#sendText(first)
      if (!first.result) break
      if (first.hasHeading || first.parent.snapshot.transcript === this.#last) {
        this.#last = first.result.snapshot.transcript
      }
      this.#appends.delete(id)
    }
  }

  #enter(link: Link): void {
    const { segment } = link.node!
    let silent = this.#silent.get(link.parent!) ?? []
    if (!silent.includes(true)) {
      if (segment.kind === "note") this.#send({ type: "note", note: segment.note })
      if (segment.kind === "open" && segment.silent) {
        this.#send({ type: "folded", label: segment.name ?? segment.label ?? "" })
      }
    }
    if (segment.kind === "open") silent = [...silent, segment.silent]
    if (segment.kind === "close") silent = silent.slice(0, -1)
    if (silent.length > 0) this.#silent.set(link, silent)
  }

  #sendText(append: OpenAppend): void {
    const { unsent, result } = append
    if (!append.hasHeading) {
      // On a server, a turn opens without any token.
      if (unsent.length === 0 && !(append.role && result)) return
      this.#sendHeading(append)
    }
    const text = unsent.map((token) => token.text).join("")
    if (!text.startsWith(append.ahead)) {
      // Midway, the tokens that were taken back may be about to return, tokenized in another way.
      if (!result && append.ahead.startsWith(text)) return
      let kept = 0
      while (text[kept] === append.ahead[kept]) kept++
      this.#send({ type: "retract", text: append.ahead.slice(kept) })
      append.ahead = text.slice(0, kept)
    }

    let [count, left] = [0, text.length]
    for (const token of unsent) {
      const fresh = token.text.slice(append.ahead.length)
      left -= token.text.length
      if (fresh && !result && token.origin !== "given" && left < HELD_CHARACTERS) break
      if (fresh) this.#send({ type: "text", text: fresh, origin: token.origin })
      append.ahead = append.ahead.slice(token.text.length)
      append.sent = { top: token, rest: append.sent, size: (append.sent?.size ?? 0) + 1 }
      count++
    }
    unsent.splice(0, count)
  }

  #sendHeading(append: OpenAppend): void {
    const { snapshot } = append.parent
    const forks = snapshot.transcript !== this.#last
    if (forks) this.#send({ type: "fork", after: textOf(snapshot).slice(-FORK_EXCERPT) })
    const role = append.role ?? (forks ? turnsOf(snapshot).at(-1)?.role : undefined)
    if (role) this.#send({ type: "role", role })
    append.hasHeading = true
  }
}

function applyDelta(append: OpenAppend, { retract, tokens }: TokenDelta): void {
  for (let count = 0; count < retract; count++) {
    if (append.unsent.pop() || !append.sent) continue
    append.ahead = append.sent.top.text + append.ahead
    append.sent = append.sent.rest
  }
  for (const token of tokens) append.unsent.push(token)
}
