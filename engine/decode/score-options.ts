import type { Backend } from "../models/backend.ts"
import type { ScoreRequest } from "../program/runner.ts"
import { score } from "./sample.ts"
import { readLogits } from "./sampler.ts"
import { TokenBuffer } from "./token-buffer.ts"
import { openTurn } from "./turns.ts"

/** The options whose tokens have been the same so far, by their next token. */
interface SharedPrefix {
  options: number[]
  depth: number
  logProb: number
}

/**
 * The log probability of each option, as the model's own tokens for the context and the option together. Options that
 * start alike share their forward passes, and are walked depth first so that the back end only ever rolls back.
 */
export async function scoreOptions(backend: Backend, request: ScoreRequest, signal?: AbortSignal): Promise<number[]> {
  const { tokenizer } = backend
  const { context, options, suffix } = request
  const { marker } = openTurn(context, undefined, { kind: "sequence", items: [{ kind: "gen" }] }, tokenizer)
  function idsWith(text: string): number[] {
    const buffer = new TokenBuffer(context, tokenizer)
    buffer.writeMarker(marker)
    buffer.writeText(text, "given")
    buffer.tokenize()
    return buffer.ids
  }

  const prompt = idsWith("")
  const ids = options.map((option) => idsWith(option + suffix))
  // An option may change the prompt's last tokens, as " yes" swallows a space. Then all are scored from there.
  const changed = prompt.findIndex((id, at) => ids.some((option) => option[at] !== id))
  const pending: SharedPrefix[] = [
    { options: [...options.keys()], depth: changed < 0 ? prompt.length : changed, logProb: 0 },
  ]
  const logProbs: number[] = []
  while (pending.length > 0) {
    const { options: alike, depth, logProb } = pending.pop()!
    const longer = alike.filter((option) => ids[option].length > depth)
    if (longer.length > 0) {
      const logits = await readLogits(backend, ids[longer[0]].slice(0, depth), { signal })
      const { logTotal } = score(logits, tokenizer.size, null)
      for (const id of new Set(longer.map((option) => ids[option][depth]))) {
        const next = longer.filter((option) => ids[option][depth] === id)
        pending.push({ options: next, depth: depth + 1, logProb: logProb + logits[id] - logTotal })
      }
    }
    for (const option of alike) if (ids[option].length === depth) logProbs[option] = logProb
  }
  return suffix ? logProbs : netOfLongerOptions(ids, logProbs)
}

/** The probability of "port" includes that of "port" "er", so each option loses that of its nearest extensions. */
function netOfLongerOptions(ids: number[][], logProbs: number[]): number[] {
  const starts = (short: number[], long: number[]): boolean =>
    short.length < long.length && short.findLastIndex((id, at) => id !== long[at]) < 0
  const taken = ids.map(() => 0)
  const longestFirst = [...ids.keys()].sort((a, b) => ids[b].length - ids[a].length)
  ids.forEach((long, option) => {
    const prefix = longestFirst.find((other) => starts(ids[other], long))
    if (prefix !== undefined) taken[prefix] += Math.exp(logProbs[option] - logProbs[prefix])
  })
  return logProbs.map((logProb, option) => (taken[option] < 1 ? logProb + Math.log1p(-taken[option]) : -Infinity))
}
