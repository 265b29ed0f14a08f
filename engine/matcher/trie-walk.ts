// The mask loop: a walk of the token trie beside an automaton. docs/masks.md derives it from the obvious one.
import { spend } from "./budget.ts"
import type { MatchState } from "./match-state.ts"
import type { TokenTrie } from "./token-trie.ts"

const ROWS = 4096
/** An edge that has not been followed yet. */
const UNKNOWN = 0
/** What asking a state for an edge takes from the budget. */
const EDGE_COST = 4

// Each state that a walk meets gets a row in these tables, which all automata share. Row 0 is not used.
const states: (MatchState | undefined)[] = [undefined]
/** Eight words a row: the bytes that its state allows. */
const allowed = new Int32Array(ROWS * 8)
/** 256 edges a row: the row of the state after each byte. */
const edges = new Uint16Array(ROWS * 256)
/** Counts the times that the tables were emptied, which takes the rows from under a walk. */
let era = 0

let work = 0

/** Adds to `mask` the tokens below `node` whose further bytes `state` allows. Returns a measure of the work. */
export function walk(trie: TokenTrie, node: number, state: MatchState, mask: Uint32Array): number {
  work = 0
  visit(trie.bytes, trie.tokens, trie.firstChild, mask, node, rowOf(state))
  addTwins(trie, mask)
  return work
}

/** Allows the tokens that have the same bytes as an allowed one. */
export function addTwins({ twins }: TokenTrie, mask: Uint32Array): void {
  for (let at = 0; at < twins.length; at += 2) {
    if (mask[twins[at] >>> 5] & (1 << twins[at])) mask[twins[at + 1] >>> 5] |= 1 << twins[at + 1]
  }
}

export function clearRows(): void {
  edges.fill(UNKNOWN, 0, states.length * 256)
  states.length = 1
  era++
}

function visit(
  bytes: Uint8Array,
  tokens: Int32Array,
  firstChild: Int32Array,
  mask: Uint32Array,
  node: number,
  row: number,
): void {
  const state = states[row]!
  const end = firstChild[node + 1]
  let rowEra = era
  work += end - firstChild[node]
  for (let child = firstChild[node]; child < end; child++) {
    const byte = bytes[child]
    if ((allowed[row * 8 + (byte >>> 5)] & (1 << byte)) === 0) continue
    const token = tokens[child]
    if (token >= 0) mask[token >>> 5] |= 1 << token
    if (firstChild[child] === firstChild[child + 1]) continue
    visit(bytes, tokens, firstChild, mask, child, edges[row * 256 + byte] || follow(state, row, byte))
    if (rowEra !== era) {
      row = rowOf(state)
      rowEra = era
    }
  }
}

function follow(state: MatchState, row: number, byte: number): number {
  spend(EDGE_COST)
  work += 20
  const rowEra = era
  const target = rowOf(state.next(byte)!)
  if (rowEra === era) edges[row * 256 + byte] = target
  return target
}

function rowOf(state: MatchState): number {
  if (states[state.row] === state) return state.row
  const bytes = state.nextBytes()
  if (states.length === ROWS) clearRows()
  const row = states.push(state) - 1
  for (let word = 0; word < 8; word++) allowed[row * 8 + word] = bytes[word]
  return (state.row = row)
}
