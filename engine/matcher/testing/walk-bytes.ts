// The slow, obvious ways to use an automaton, which the fast ones are checked against.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { listBytes } from "../byte-set.ts"
import type { MatchState } from "../match-state.ts"

export function walkBytes(start: MatchState, input: string | Iterable<number>): MatchState | null {
  let state: MatchState | null = start
  for (const byte of typeof input === "string" ? new TextEncoder().encode(input) : input) {
    state = state.next(byte)
    if (!state) break
  }
  return state
}

export function acceptsText(start: MatchState, text: string): boolean {
  return walkBytes(start, text)?.accepts ?? false
}

/** The allowed ids, found by trying each token. */
export function slowMask(state: MatchState, tokenizer: Tokenizer): number[] {
  const ids: number[] = []
  for (let id = 0; id < tokenizer.size; id++) {
    const bytes = tokenizer.bytes(id)
    if (bytes.length > 0 && walkBytes(state, bytes)) ids.push(id)
  }
  return ids
}

export function idsIn(mask: Uint32Array): number[] {
  const ids: number[] = []
  for (let id = 0; id < mask.length * 32; id++) if (mask[id >>> 5] & (1 << id)) ids.push(id)
  return ids
}

/** Takes the allowed byte that each choice picks, as far as there is one. */
export function wander(start: MatchState, choices: number[]): { state: MatchState; bytes: number[] } {
  let state = start
  const bytes: number[] = []
  for (const choice of choices) {
    const allowed = listBytes(state.nextBytes())
    if (allowed.length === 0) break
    bytes.push(allowed[choice % allowed.length])
    state = state.next(bytes.at(-1)!)!
  }
  return { state, bytes }
}
