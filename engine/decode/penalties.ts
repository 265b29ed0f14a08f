// The sampling options that change logits. They steer the choice only: a trace shows the model's own probabilities.
import { EspalierError } from "../errors.ts"
import type { Sampling } from "../grammar/nodes.ts"

type CountedPenalty = "presencePenalty" | "frequencyPenalty"

/** The tokens that penalties count. */
export interface History {
  context: readonly number[]
  /** The tokens so far of the span that sets this penalty. */
  generated(penalty: CountedPenalty): readonly number[]
}

/** Keeps sums within a 32-bit float. */
const MAX_LOGIT = 1e30

export function changesLogits({
  logitBias,
  repetitionPenalty = 1,
  presencePenalty,
  frequencyPenalty,
}: Sampling): boolean {
  return Boolean(logitBias || repetitionPenalty !== 1 || presencePenalty || frequencyPenalty)
}

/** Applies the bias, then the penalties, to a copy of the first `size` logits. With none set, gives `logits` itself. */
export function penalize(logits: Float32Array, size: number, sampling: Sampling, history: History): Float32Array {
  const { logitBias, repetitionPenalty = 1, presencePenalty, frequencyPenalty } = sampling
  if (!changesLogits(sampling)) return logits
  const result = logits.slice(0, size)
  const set = (id: number, logit: number): void => {
    if (result[id] > -Infinity) result[id] = Math.min(Math.max(logit, -MAX_LOGIT), MAX_LOGIT)
  }

  for (const [key, bias] of Object.entries(logitBias ?? {})) {
    const id = Number(key)
    if (id >= size) {
      throw new EspalierError("invalid-argument", `logitBias names token ${id}, but this model's last is ${size - 1}.`)
    }
    set(id, result[id] + bias)
  }
  for (const id of new Set(repetitionPenalty === 1 ? [] : history.context)) {
    set(id, result[id] > 0 ? result[id] / repetitionPenalty : result[id] * repetitionPenalty)
  }
  if (presencePenalty)
    for (const id of new Set(history.generated("presencePenalty"))) set(id, result[id] - presencePenalty)
  if (frequencyPenalty) for (const id of history.generated("frequencyPenalty")) set(id, result[id] - frequencyPenalty)
  return result
}
