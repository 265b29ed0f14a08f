// The probabilities of whole options, from those of their tokens. Local models and servers share this walk.
import { EspalierError } from "../errors.ts"
import type { Sampling } from "../grammar/nodes.ts"
import { logSum } from "../math.ts"
import { pick, score } from "./sample.ts"
import { sharedLength } from "./symbols.ts"

/** The log probability of each of the `wanted` tokens after `context`. */
export type NextTokens = (context: number[], wanted: number[]) => Promise<number[]>

export interface SequenceSettings {
  /** They end in a suffix, so none is the start of another. */
  closed?: boolean
  /** Scores only the tokens that tell the sequences apart. */
  briefly?: boolean
}

/** When scoring briefly, sequences that together have less than this share are not told apart, and split it evenly. */
const NEGLIGIBLE = Math.log(0.001)

/** A node of the trie of the sequences' tokens. */
interface SequenceNode {
  /** The sequences that pass through it or end at it. */
  members: number[]
  depth: number
  logProb: number
  /** The nearest node above at which a sequence ends. */
  endsAbove?: SequenceNode
  /** The share of its probability that belongs to longer sequences. */
  taken: number
}

/**
 * The log probability of each sequence: the ids of the prompt and an option together. What sequences share is read once,
 * and the walk is depth first so that a KV cache only ever rolls back. Unless they are `closed`, each is net of those
 * that extend it, since the probability of "port" includes that of "port" "er".
 */
export async function scoreSequences(
  prompt: readonly number[],
  sequences: number[][],
  nextTokens: NextTokens,
  { closed, briefly }: SequenceSettings = {},
): Promise<number[]> {
  // An option may change the prompt's last tokens, as " yes" swallows a space. Then all are scored from there.
  const start = briefly ? sequences[0] : prompt
  const depth = sequences.reduce((least, ids) => Math.min(least, sharedLength(start, ids)), Infinity)
  const pending: SequenceNode[] = [{ members: [...sequences.keys()], depth, logProb: 0, taken: 0 }]
  const ends: SequenceNode[] = []
  let negligible: number | undefined

  function end(node: SequenceNode, members: number[], logProb: number): SequenceNode {
    const ended = { ...node, logProb }
    for (const member of members) {
      ends[member] = ended
      if (node.endsAbove) node.endsAbove.taken += Math.exp(logProb - node.endsAbove.logProb)
    }
    return ended
  }

  for (let node = pending.pop(); node; node = pending.pop()) {
    const { members, depth, logProb } = node
    if (briefly && (members.length === 1 || logProb < (negligible ?? -Infinity))) {
      end(node, members, logProb - Math.log(members.length))
      continue
    }
    const children = new Map<number | undefined, number[]>()
    for (const member of members) {
      const id = sequences[member].at(depth)
      if (!children.get(id)?.push(member)) children.set(id, [member])
    }
    const endsAbove = children.has(undefined) ? end(node, children.get(undefined)!, logProb) : node.endsAbove
    const wanted = [...children.keys()].filter((id) => id !== undefined)
    if (wanted.length === 0) continue
    const logProbs = await nextTokens(sequences[members[0]].slice(0, depth), wanted)
    negligible ??= logSum(logProbs) + NEGLIGIBLE
    wanted.forEach((id, index) => {
      pending.push({
        members: children.get(id)!,
        depth: depth + 1,
        logProb: logProb + logProbs[index],
        endsAbove,
        taken: 0,
      })
    })
  }
  return ends.map(({ logProb, taken }) => (closed ? logProb : taken < 1 ? logProb + Math.log1p(-taken) : -Infinity))
}

/** Draws among options as among tokens. `random` is in [0, 1). */
export function pickOption(logProbs: number[], sampling: Sampling, random: number): number {
  if (logSum(logProbs) === -Infinity) {
    throw new EspalierError("model", "The model gives none of the options any probability.")
  }
  const logits = Float32Array.from(logProbs)
  return pick(logits, logits.length, null, score(logits, logits.length, null), sampling, random)
}
