// The mask of a parse that is inside JSON. A token can leave a JSON value only by a closing bracket or quote mark, so
// all but a few are decided by the JSON automaton, which is far faster at it than the parser.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { withinBudget } from "../budget.ts"
import { listBytes } from "../byte-set.ts"
import { maskOf } from "../masks.ts"
import type { MatchState } from "../match-state.ts"
import { buildTrie, spellingsOf, type TokenTrie } from "../token-trie.ts"
import { walk } from "../trie-walk.ts"
import type { ParserThread } from "./threads.ts"

/** By the byte that opens a value. */
const CLOSERS = new Map(["{}", "[]", '""'].map((pair) => [pair.charCodeAt(0), pair.charCodeAt(1)]))

interface SealedScratch {
  mask: Uint32Array
  /** By closer: the tokens that go on after one. */
  leaving: Map<number, TokenTrie>
}

const workspaces = new WeakMap<Tokenizer, SealedScratch>()

/** `state` is the parse of `threads`. Undefined unless each is inside a JSON value that has to end with a closer. */
export function sealedMask(
  state: MatchState,
  threads: readonly ParserThread[],
  tokenizer: Tokenizer,
): Uint32Array | undefined {
  if (threads.length === 0) return undefined
  const closers = new Set<number>()
  for (const { step } of threads) {
    if (step.op !== "match" || !step.sealed) return undefined
    for (const opener of listBytes(step.start.nextBytes())) {
      if (!CLOSERS.has(opener)) return undefined
      closers.add(CLOSERS.get(opener)!)
    }
  }
  const { mask, leaving } = workspaceOf(tokenizer)
  return withinBudget(() => {
    threads.forEach((thread, index) => {
      const inside = maskOf(thread.state!, tokenizer)
      if (index === 0) mask.set(inside)
      else for (let word = 0; word < mask.length; word++) mask[word] |= inside[word]
    })
    for (const closer of closers) walk(leaving.get(closer)!, 0, state, mask)
    return mask
  })
}

function workspaceOf(tokenizer: Tokenizer): SealedScratch {
  let workspace = workspaces.get(tokenizer)
  if (!workspace) {
    const leaving = new Map(Array.from(CLOSERS.values(), (closer) => [closer, tokensPast(closer, tokenizer)]))
    workspaces.set(tokenizer, (workspace = { mask: new Uint32Array((tokenizer.size + 31) >>> 5), leaving }))
  }
  return workspace
}

function tokensPast(closer: number, tokenizer: Tokenizer): TokenTrie {
  const spellings = spellingsOf(tokenizer)
  const { bytes, starts } = spellings
  const ids = new Set<number>()
  for (let id = 0, at = bytes.indexOf(closer); at >= 0; at = bytes.indexOf(closer, at + 1)) {
    while (starts[id + 1] <= at) id++
    if (at + 1 < starts[id + 1]) ids.add(id)
  }
  return buildTrie(spellings, Int32Array.from(ids))
}
