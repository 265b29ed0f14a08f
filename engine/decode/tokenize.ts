import type { Letter } from "../matcher/parser/steps.ts"
import { longestToken } from "../matcher/token-trie.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { isContinuation, textOf, wholeUpTo } from "./letters.ts"

/**
 * The model's own tokens for given and forced letters. A sampled token or a choice may split a character, so the
 * letters can start or end inside one. If no token spells the last bytes, the ids stop short and sampling goes on.
 */
export function tokenize(letters: readonly Letter[], tokenizer: Tokenizer): number[] {
  const runs: number[][] = []
  for (let from = 0; from < letters.length;) {
    let to = from
    while (typeof letters[to] === "number") to++
    runs.push(
      to > from
        ? tokenizeBytes(letters.slice(from, to) as number[], tokenizer)
        : [tokenizer.controlId(letters[to++] as string)!],
    )
    from = to
  }
  return runs.flat()
}

function tokenizeBytes(bytes: number[], tokenizer: Tokenizer): number[] {
  let from = 0
  while (from < bytes.length && isContinuation(bytes[from])) from++
  const to = Math.max(from, wholeUpTo(bytes, bytes.length))
  const head = tokenizeGreedily(bytes.slice(0, from), tokenizer)
  if (!head.complete) return head.ids
  const whole = to > from ? tokenizer.encode(textOf(bytes.slice(from, to))) : []
  return [...head.ids, ...whole, ...tokenizeGreedily(bytes.slice(to), tokenizer).ids]
}

function tokenizeGreedily(bytes: number[], tokenizer: Tokenizer): { ids: number[]; complete: boolean } {
  const ids: number[] = []
  for (let at = 0; at < bytes.length;) {
    const id = longestToken(tokenizer, bytes, at)
    if (id < 0) return { ids, complete: false }
    ids.push(id)
    at += tokenizer.bytes(id).length
  }
  return { ids, complete: true }
}

export function lettersOf(id: number, tokenizer: Tokenizer): Letter[] {
  const control = tokenizer.controlName(id)
  return control === undefined ? Array.from(tokenizer.bytes(id)) : [control]
}
