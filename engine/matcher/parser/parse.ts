import { addBytes, noBytes, type ByteSet } from "../byte-set.ts"
import { closure, type Closure } from "./closure.ts"
import type { InputSymbol, Match, ParserStep } from "./steps.ts"
import { Overshoot } from "./stops.ts"
import {
  endRepeats,
  openSpans,
  type OpenSpan,
  type TextPosition,
  type ThreadScope,
  type ParserThread,
} from "./threads.ts"

/** A symbol has completed a stop of this thread's `gen`, which commits to its parse. */
export interface Stopped {
  stopped: ParserThread & { step: Match }
}

/** Every way of reading the text so far. Immutable. */
export class Parse {
  readonly threads: readonly ParserThread[]
  readonly at: TextPosition
  readonly #exits: Closure["exits"]

  static of(first: ParserStep): Parse {
    const scope = { loops: null, spans: null, trail: null, entry: null }
    return Parse.#from([{ step: first, state: null, scope }], { length: 0, clock: 0 })
  }

  static #from(seeds: ParserThread[], at: TextPosition): Parse {
    return new Parse(closure(seeds, at), at)
  }

  private constructor({ threads, exits }: Closure, at: TextPosition) {
    this.threads = threads
    this.#exits = exits
    this.at = at
  }

  /** Null if no thread can read the symbol. */
  read(symbol: InputSymbol): Parse | Stopped | null {
    const seeds: ParserThread[] = []
    for (const { step, state, scope } of this.threads) {
      if (step.op === "control" && step.token === symbol) seeds.push({ step: step.next, state: null, scope })
      if (step.op !== "match") continue
      const next = typeof symbol === "number" ? state!.next(symbol) : null
      const isStopToken = typeof symbol === "string" && state!.accepts && step.stopTokens?.includes(symbol)
      if (isStopToken || next instanceof Overshoot) return { stopped: { step, state, scope } }
      if (next) seeds.push({ step, state: next, scope })
    }
    if (seeds.length === 0) return null
    const at = { length: this.at.length + 1, clock: this.at.clock + 1 }
    // Most symbols leave each thread in the middle of its automaton, with no step to follow.
    const isMidway = seeds.every(({ state }) => state?.accepts === false)
    if (isMidway) return new Parse({ threads: seeds, exits: [] }, at)
    return Parse.#from(seeds.some(endsLazyMatch) ? seeds.filter(endsLazyMatch) : seeds, at)
  }

  /** What may follow a thread's automaton, once it has read more and ended. */
  following(step: Match, scope: ThreadScope): Parse {
    const later = { length: this.at.length + 1, clock: this.at.clock + 1 }
    return Parse.#from([{ step: step.next, state: null, scope }], later)
  }

  /** Goes on after a stop, whose last `removed` symbols leave the text. */
  afterStop({ stopped: { step, scope } }: Stopped, removed: number): Parse {
    const at = { length: this.at.length + 1 - removed, clock: this.at.clock + 1 }
    return Parse.#from([{ step: step.next, state: null, scope }], at)
  }

  nextBytes(): ByteSet {
    const bytes = noBytes()
    for (const { state } of this.threads) if (state) addBytes(bytes, state.nextBytes())
    return bytes
  }

  nextControls(): string[] {
    const tokens: string[] = []
    for (const { step, state } of this.threads) {
      if (step.op === "control") tokens.push(step.token)
      if (step.op === "match" && step.stopTokens && state!.accepts) tokens.push(...step.stopTokens)
    }
    return tokens.length > 1 ? [...new Set(tokens)] : tokens
  }

  /** The best thread that has matched the whole grammar, if the text may end here. */
  accepted(): ParserThread | undefined {
    for (const thread of this.threads) {
      const accepted = isAccepted(thread) ? thread : this.#withoutStop(thread)?.threads.find(isAccepted)
      if (accepted) return accepted
    }
    return undefined
  }

  /** The innermost of the `wanted` spans that may end here, in the best thread that is in one. */
  closable(wanted: (span: OpenSpan) => boolean = () => true): Closing | undefined {
    const exits = new Map(this.#exits.toReversed())
    for (const thread of this.threads) {
      const ownExits = this.#withoutStop(thread)?.exits
      for (const span of openSpans(thread.scope)) {
        const exit = exits.get(span) ?? ownExits?.find(([closed]) => closed === span)?.[1]
        if (exit && wanted(span)) return { span, thread, exit }
      }
    }
    return undefined
  }

  /** Commits to the span ending here. */
  close({ exit }: Closing, { repeats }: { repeats: boolean }): Parse {
    return Parse.#from([repeats ? { ...exit, scope: endRepeats(exit.scope) } : exit], this.at)
  }

  /** This parse at a later time, for when the symbols since have been taken back. */
  resumed({ clock }: TextPosition): Parse {
    return new Parse({ threads: [...this.threads], exits: this.#exits }, { ...this.at, clock })
  }

  filter(keep: (thread: ParserThread) => boolean): Parse {
    return this.withThreads(this.threads.filter(keep))
  }

  withThreads(threads: ParserThread[]): Parse {
    return new Parse({ threads, exits: this.#exits }, this.at)
  }

  /** A `gen` with stops may also be ended from outside, wherever its body matches. This is where that leads. */
  #withoutStop({ step, state, scope }: ParserThread): Closure | undefined {
    if (step.op !== "match" || !step.stopTokens || !state!.accepts) return undefined
    return closure([{ step: step.next, state: null, scope }], this.at)
  }
}

export interface Closing {
  span: OpenSpan
  /** A thread inside the span, and one just after it. */
  thread: ParserThread
  exit: ParserThread
}

const endsLazyMatch = ({ step, state }: ParserThread): boolean => step.op === "match" && !!step.lazy && !!state?.accepts

const isAccepted = (thread: ParserThread): boolean => thread.step.op === "accept"
