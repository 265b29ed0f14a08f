import type { LogitProcessor, MLCEngine } from "@mlc-ai/web-llm"

/** A way into a loaded model at the level of tokens. Nothing here checks lengths, and calls must not overlap. */
export interface Route {
  /** Adds tokens to the cache, and gives the raw scores for the next one. */
  feed(ids: number[], onSubmitted?: () => void): Promise<Float32Array>
  /** Takes the last tokens out of the cache. Absent where the model cannot. */
  readonly pop?: (count: number) => void
  reset(): Promise<void>
}

/** WebLLM shows logits only to a processor, which has to be registered before the model loads. */
export class LogitTap implements LogitProcessor {
  latest: Float32Array = new Float32Array()

  processLogits(logits: Float32Array): Float32Array {
    return (this.latest = logits)
  }
  processSampledToken(): void {}
  resetState(): void {}
}

/** By WebLLM's public names alone. It cannot roll back, and pays at each step for a sample that nobody uses. */
export function publicRoute(engine: MLCEngine, tap: LogitTap): Route {
  return {
    async feed(ids, onSubmitted) {
      const sampled = engine.forwardTokensAndSample(ids, true)
      onSubmitted?.()
      await sampled
      return tap.latest
    },
    reset: () => engine.resetChat(),
  }
}
