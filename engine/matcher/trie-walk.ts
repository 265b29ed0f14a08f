// The mask loop: a walk of the token trie beside an automaton. docs/masks.md derives it from the obvious one.
import { spend } from "./budget.ts"
import type { MatchState } from "./match-state.ts"
import { CAPITALS, MAX_TOKEN_BYTES, type TokenTrie } from "./token-trie.ts"

const ROWS = 4096
/** An edge that has not been followed yet. */
const UNKNOWN = 0
/** What asking a state for an edge takes from the budget. */
const EDGE_COST = 4
/** In a word of a byte set: the letters, small in word 3 and capital in word 2. */
const ALPHABET = 0x07fffffe
/** How far, and through how many states at a time, runs of letters are followed. */
const MAX_RUN = 16
const MAX_RUN_STATES = 4
/** So many children are sooner tried than searched. */
const FEW_CHILDREN = 24

// Each state that a walk meets gets a row in these tables, which all automata share. Row 0 is not used.
const states: (MatchState | undefined)[] = [undefined]
/** Eight words a row: the bytes that its state allows. */
const allowed = new Int32Array(ROWS * 8)
/** Two a row: the lowest of those bytes, and one past the highest. */
const bounds = new Uint16Array(ROWS * 2)
/** 256 edges a row: the row of the state after each byte. */
const edges = new Uint16Array(ROWS * 256)
/** The byte that was followed last from each row. */
const latest = new Uint8Array(ROWS)
/** Two a row: up to what length its state allows every run of small letters, and of any. -1 until it is needed. */
const letterRuns = new Int8Array(ROWS * 2)

/** Three numbers for each node on the way down: its next child, the end of its children, and its state's row. */
const stack = new Int32Array(3 * (MAX_TOKEN_BYTES + 1))

/** Adds to `mask` the tokens below `start` whose further bytes `state` allows. Returns a measure of the work. */
export function walk(trie: TokenTrie, start: number, state: MatchState, mask: Uint32Array): number {
  const { bytes, tokens, firstChild, letters, sorted, runStart, runEnd } = trie
  if (states.length >= ROWS) clearRows()
  let row = rowOf(state)
  let child = firstFrom(bytes, firstChild[start], firstChild[start + 1], bounds[row * 2])
  let end = firstFrom(bytes, child, firstChild[start + 1], bounds[row * 2 + 1])
  let top = 0
  let work = end - child
  while (child < end || top > 0) {
    if (child === end) {
      row = stack[--top]
      end = stack[--top]
      child = stack[--top]
      continue
    }
    const node = child++
    const byte = bytes[node]
    if ((allowed[row * 8 + (byte >>> 5)] & (1 << byte)) === 0) continue
    const token = tokens[node]
    if (token >= 0) mask[token >>> 5] |= 1 << token
    if (firstChild[node] === firstChild[node + 1]) continue

    let next = edges[row * 256 + byte]
    if (next === UNKNOWN) {
      if (states.length >= ROWS) row = makeRoom(top, row)
      next = follow(row, byte)
      work += 20
    }
    const below = letters[node]
    if (below !== 0) {
      const run = next * 2 + (below >>> 7)
      if (letterRuns[run] < 0 && runEnd[node] - runStart[node] > 8) letterRuns[run] = letterRun(next, below >= CAPITALS)
      if ((below & ~CAPITALS) <= letterRuns[run]) {
        for (let at = runStart[node], last = runEnd[node]; at < last; at++) mask[sorted[at] >>> 5] |= 1 << sorted[at]
        continue
      }
    }
    stack[top++] = child
    stack[top++] = end
    stack[top++] = row
    child = firstChild[node]
    end = firstChild[node + 1]
    row = next
    if (end - child > FEW_CHILDREN) {
      child = firstFrom(bytes, child, end, bounds[row * 2])
      end = firstFrom(bytes, child, end, bounds[row * 2 + 1])
    }
    work += end - child
  }
  addDuplicates(trie, mask)
  return work
}

/** The first of some siblings whose byte is `byte` or higher. */
function firstFrom(bytes: Uint8Array, low: number, high: number, byte: number): number {
  while (low < high) {
    const middle = (low + high) >>> 1
    if (bytes[middle] < byte) low = middle + 1
    else high = middle
  }
  return low
}

/** Allows the tokens that have the same bytes as an allowed one. */
export function addDuplicates({ duplicates }: TokenTrie, mask: Uint32Array): void {
  for (let at = 0; at < duplicates.length; at += 2) {
    if (mask[duplicates[at] >>> 5] & (1 << duplicates[at])) mask[duplicates[at + 1] >>> 5] |= 1 << duplicates[at + 1]
  }
}

export function clearRows(): void {
  edges.fill(UNKNOWN, 0, states.length * 256)
  states.length = 1
}

/** Empties the tables under a walk, and gives new rows to the states on its stack. Returns that of `row`. */
function makeRoom(top: number, row: number): number {
  const previous = states.slice()
  clearRows()
  for (let at = 2; at < top; at += 3) stack[at] = rowOf(previous[stack[at]]!)
  return rowOf(previous[row]!)
}

/** A length up to which a row's state allows every run of letters. It may allow longer ones too. */
function letterRun(start: number, withCapitals: boolean): number {
  let rows = [start]
  for (let length = 0; length < MAX_RUN; length++) {
    if (rows.length > MAX_RUN_STATES || states.length + 52 * MAX_RUN_STATES > ROWS) return length
    const following: number[] = []
    for (const row of rows) {
      for (let a = withCapitals ? 0x41 : 0x61; a <= 0x61; a += 0x20) {
        if ((allowed[row * 8 + (a >>> 5)] & ALPHABET) !== ALPHABET) return length
        for (let byte = a; byte < a + 26; byte++) {
          const next = edges[row * 256 + byte] || follow(row, byte)
          if (next !== following[0] && !following.includes(next)) following.push(next)
        }
      }
    }
    if (following.every((row) => rows.includes(row))) return CAPITALS - 1
    rows = following
  }
  return MAX_RUN
}

function follow(row: number, byte: number): number {
  spend(EDGE_COST)
  const state = states[row]!
  const other = latest[row]
  const known = edges[row * 256 + other]
  latest[row] = byte
  return (edges[row * 256 + byte] =
    known !== UNKNOWN && state.treatsAlike(byte, other) ? known : rowOf(state.next(byte)!))
}

function rowOf(state: MatchState): number {
  if (states[state.row] === state) return state.row
  const bytes = state.nextBytes()
  const row = states.push(state) - 1
  let low = 0
  let end = 0
  for (let word = 0; word < 8; word++) {
    const bits = (allowed[row * 8 + word] = bytes[word])
    if (bits === 0) continue
    if (end === 0) low = word * 32 + 31 - Math.clz32(bits & -bits)
    end = word * 32 + 32 - Math.clz32(bits)
  }
  bounds[row * 2] = low
  bounds[row * 2 + 1] = end
  letterRuns[row * 2] = letterRuns[row * 2 + 1] = -1
  return (state.row = row)
}
