/** What all tables together may hold, in estimated bytes. */
const CAPACITY = 32 * 2 ** 20

let used = 0
let tablesInUse: WeakRef<StateTable<unknown, object>>[] = []

/**
 * Interns the states of a lazy automaton, so that equal states are one object. It is only a cache: when the tables are
 * full they are all emptied, and states that are still in use go on working. A state that memoises its edges should
 * drop them in a `forget` method, or it would keep every state after it alive.
 */
export class StateTable<Key, State extends object> {
  private readonly states = new Map<Key, State & { forget?(): void }>()

  get(key: Key): State | undefined {
    return this.states.get(key)
  }

  /** `bytes` estimates the state, its key and the edges that it will memoise. */
  add(key: Key, state: State, bytes = 256): State {
    reserve(bytes)
    if (this.states.size === 0) tablesInUse.push(new WeakRef(this))
    this.states.set(key, state)
    return state
  }

  clear(): void {
    for (const state of this.states.values()) state.forget?.()
    this.states.clear()
  }
}

/** Counts memory that an interned state takes on later, and frees in `forget`. */
export function reserve(bytes: number): void {
  if (used + bytes > CAPACITY) clearStateTables()
  used += bytes
}

export function clearStateTables(): void {
  for (const table of tablesInUse) table.deref()?.clear()
  tablesInUse = []
  used = 0
}
