// The automaton of a `gen` with stops: its body, and beside it each stop that may be under way.
import type { Stop } from "../../grammar/nodes.ts"
import { addByte, addBytes, ALL_BYTES, listBytes, noBytes, type ByteSet } from "../byte-set.ts"
import { MatchState, type PlainText } from "../match-state.ts"
import { startsPlain } from "../plain-tokens.ts"
import { regexState } from "../regex/index.ts"
import { StateTable } from "../state-table.ts"
import type { ByteString, WordTrie } from "../word-trie.ts"
import { literalsState } from "./literals.ts"
import type { ParserThread } from "./threads.ts"

/** Accepts where the text so far is a whole body. A byte that completes a stop leads to an `Overshoot`. */
export function stopState(body: MatchState, stops: readonly Stop[]): MatchState {
  const attempts = stops.flatMap((stop): PartialStop[] => {
    if (stop.kind === "special") return []
    const state = stop.kind === "text" ? literalsState([stop.text]) : regexState(stop.pattern)
    return [{ state, length: 0, keep: stop.keep === true }]
  })
  return StopState.at({ body, attempts: [] }, attempts, new StateTable())
}

/** The stop that the last of `bytes` completed, given the gen's first state and all its bytes. */
export function findStop(first: MatchState, bytes: readonly number[]): { length: number; keep: boolean } {
  const { place, fresh } = first as StopState
  return bytes.reduce((from, byte) => advance(from, fresh, byte), place).attempts.find(isComplete)!
}

/** What is missing of a `gen`'s suffix, where it has one that may come next. */
export function suffixLeft({ step, state }: ParserThread): ByteString {
  if (step.op !== "match" || !step.stopTokens) return ""
  const { place, fresh } = state as StopState
  const trie = openAttempts(place, fresh).find(({ keep }) => keep)?.state as WordTrie | undefined
  return trie?.words().next().value!.slice(trie.depth) ?? ""
}

/** The stop that a `gen` takes from the literal after it. */
export function inferStop(following: string): string | undefined {
  return /^(?:["'`”’»)\]}\n]|<\/[^\s<>]+\s*>)/.exec(following)?.[0]
}

/** The rest of a token that has completed a stop: any bytes will do, for they are dropped. */
export class Overshoot extends MatchState {
  readonly accepts = true
  /** Where the next token starts. Absent if nothing follows the stop. */
  readonly after?: MatchState

  constructor(after?: MatchState) {
    super()
    this.after = after
  }

  next(): MatchState {
    return this
  }

  nextBytes(): ByteSet {
    return ALL_BYTES
  }
}

/** The text of a `gen` that holds none of its stops. Unlike other automata, it may have dead ends. */
export class Unstopped extends MatchState {
  readonly accepts: boolean
  readonly #state: StopState
  readonly #known: Map<MatchState, Unstopped>

  constructor(state: MatchState, known = new Map<MatchState, Unstopped>()) {
    super()
    this.accepts = state.accepts
    this.#state = state as StopState
    this.#known = known.set(state, this)
  }

  next(byte: number): MatchState | null {
    const next = this.#state.place.body?.next(byte) && this.#state.next(byte)
    if (!next || next instanceof Overshoot) return null
    return this.#known.get(next) ?? new Unstopped(next, this.#known)
  }

  nextBytes(): ByteSet {
    return listBytes(this.#state.nextBytes())
      .filter((byte) => this.next(byte))
      .reduce(addByte, noBytes())
  }
}

const STOPPED = new Overshoot()

interface PartialStop {
  state: MatchState
  length: number
  keep: boolean
}

interface StopProgress {
  /** Null once the text can only go on as a stop. */
  body: MatchState | null
  /** Longest first. */
  attempts: PartialStop[]
}

const isComplete = (attempt: PartialStop): boolean => attempt.state.accepts

/** A stop may begin only where the body matches. */
function openAttempts({ body, attempts }: StopProgress, fresh: PartialStop[]): PartialStop[] {
  return body?.accepts ? [...attempts, ...fresh] : attempts
}

function advance(place: StopProgress, fresh: PartialStop[], byte: number): StopProgress {
  const attempts: PartialStop[] = []
  for (const { state, length, keep } of openAttempts(place, fresh)) {
    const next = state.next(byte)
    if (next && !attempts.some((longer) => longer.state === next))
      attempts.push({ state: next, length: length + 1, keep })
  }
  return { body: place.body?.next(byte) ?? null, attempts }
}

class StopState extends MatchState {
  readonly accepts: boolean
  /** States that differ only in their attempts' lengths are one, so only `findStop` can rely on those. */
  readonly place: StopProgress
  readonly fresh: PartialStop[]
  readonly #table: StateTable<string, StopState>

  static at(place: StopProgress, fresh: PartialStop[], table: StateTable<string, StopState>): StopState {
    const key = `${place.body?.id}:${place.attempts.map(({ state }) => state.id).join()}`
    return table.get(key) ?? table.add(key, new StopState(place, fresh, table))
  }

  private constructor(place: StopProgress, fresh: PartialStop[], table: StateTable<string, StopState>) {
    super()
    this.accepts = place.body?.accepts ?? false
    this.place = place
    this.fresh = fresh
    this.#table = table
  }

  next(byte: number): MatchState | null {
    const place = advance(this.place, this.fresh, byte)
    if (place.attempts.some(isComplete)) return STOPPED
    if (!place.body && place.attempts.length === 0) return null
    return StopState.at(place, this.fresh, this.#table)
  }

  nextBytes(): ByteSet {
    const bytes = noBytes()
    if (this.place.body) addBytes(bytes, this.place.body.nextBytes())
    for (const { state } of openAttempts(this.place, this.fresh)) addBytes(bytes, state.nextBytes())
    return bytes
  }

  override minLength(): number {
    return this.place.attempts.length > 0 ? 0 : this.place.body!.minLength()
  }

  /** Stops only add to the tokens that the body allows: no plain one, if it allows all or no stop is plain. */
  override plainText(): PlainText | undefined {
    const plain = this.place.body?.plainText()
    const stops = [...this.place.attempts, ...this.fresh]
    return allowsAll(plain) || !stops.some(({ state }) => startsPlain(state.nextBytes())) ? plain : undefined
  }
}

export function allowsAll(plain: PlainText | undefined): boolean {
  return plain?.maxCharacters === Infinity && !plain.like
}
