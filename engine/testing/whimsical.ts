import { randomAt } from "../decode/sampler.ts"
import type { Backend } from "../models/backend.ts"
import type { Tokenizer } from "../models/tokenizer.ts"

/** A model whose scores for the `liked` tokens and the end tokens are a hash of the context, from 0 to `spread`. */
export function whimsicalModel(tokenizer: Tokenizer, liked: number[], seed: number, spread = 1) {
  const calls: (readonly number[])[] = []
  const logits: Backend["logits"] = async (context) => {
    calls.push(context)
    const key = context.reduce((hash, id) => Math.floor(randomAt(hash, id) * 2 ** 32), seed)
    const scores = new Float32Array(tokenizer.size).fill(-9)
    for (const id of [...liked, ...tokenizer.endTokens]) scores[id] = spread * randomAt(key, id)
    return scores
  }
  return { tokenizer, contextLength: 60, logits, calls }
}

/** The log probability of `ids` from position `from` on, the slow and obvious way. */
export async function slowLogProb(backend: Backend, ids: number[], from: number): Promise<number> {
  let sum = 0
  for (let at = from; at < ids.length; at++) {
    const logits = await backend.logits(ids.slice(0, at))
    sum += logits[ids[at]] - Math.log(logits.reduce((total, logit) => total + Math.exp(logit), 0))
  }
  return sum
}
