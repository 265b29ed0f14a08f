// What a guided token costs beside a bare forward pass. The two take turns in one run, so that both meet the same load.
import { throwIfAborted } from "../errors.ts"
import { regex, start } from "../index.ts"
import type { Backend } from "../models/backend.ts"
import type { WebLlmBackend } from "../models/webllm/index.ts"

export type TimedBackend = Backend & Pick<WebLlmBackend, "timePasses">

/** Times are medians, in milliseconds. */
export interface Speed {
  promptTokens: number
  promptMs: number
  /** How many guided tokens were timed, and as many bare passes. */
  samples: number
  /** From asking the model for one token's scores to asking for the next one's. */
  guidedMs: number
  /** The part of that between the model's answer and the next question: sampling, parsing and the trace. */
  outsideMs: number
  /** Working out the mask, which is done while the GPU works. */
  maskMs: number
  /** A forward pass with the readback of its scores, and nothing else. */
  bareMs: number
}

export interface SpeedOptions {
  /** For about how long to time new tokens. */
  seconds?: number
  signal?: AbortSignal
}

const OPENING = "Notes on pruning pear trees.\n"
/** It forces no text and never ends, so each step masks the vocabulary and feeds the model one token. */
const SENTENCES = /(?:[A-Z][a-z]*(?:,? [a-z]+)*[.!?][ \n]){1000}/
const TOKENS_PER_ROUND = 8
/** It fits the shortest context. */
const PROMPT_TOKENS = 240
/** A software GPU would take minutes over the full prompt. */
const SLOW_GPU = { bareMs: 100, promptTokens: 32 }

export async function measureSpeed(backend: TimedBackend, { seconds = 5, signal }: SpeedOptions = {}): Promise<Speed> {
  const times: Record<"guided" | "outside" | "mask" | "bare", number[]> = {
    guided: [],
    outside: [],
    mask: [],
    bare: [],
  }
  // A first round compiles the sampler and indexes the vocabulary.
  await guidedSteps(backend, 0, signal)
  const deadline = performance.now() + seconds * 1000
  for (let round = 1; round === 1 || performance.now() < deadline; round++) {
    const steps = await guidedSteps(backend, round, signal)
    for (const [index, { asked, answered, maskMs }] of steps.slice(0, -1).entries()) {
      times.guided.push(steps[index + 1].asked - asked)
      times.outside.push(steps[index + 1].asked - answered)
      times.mask.push(maskMs)
    }
    const context = steps.at(-2)!.context
    times.bare.push(
      ...(await backend.timePasses(context.slice(0, -TOKENS_PER_ROUND), context.slice(-TOKENS_PER_ROUND))),
    )
  }

  const bareMs = median(times.bare)
  const promptTokens = bareMs > SLOW_GPU.bareMs ? SLOW_GPU.promptTokens : PROMPT_TOKENS
  const prompt = backend.tokenizer.encode(" pear".repeat(promptTokens)).slice(0, promptTokens)
  const started = performance.now()
  await backend.logits(prompt, { signal })
  const promptMs = performance.now() - started
  const [guidedMs, outsideMs, maskMs] = [times.guided, times.outside, times.mask].map(median)
  return { promptTokens, promptMs, samples: times.guided.length, guidedMs, outsideMs, maskMs, bareMs }
}

interface TimedStep {
  context: readonly number[]
  asked: number
  answered: number
  maskMs: number
}

/** Generates under a grammar. Gives a round's steps after the opening text, and a last one that was only asked for. */
async function guidedSteps(backend: Backend, seed: number, signal?: AbortSignal): Promise<TimedStep[]> {
  const steps: TimedStep[] = []
  const enough = new AbortController()
  const watched: Backend = {
    ...backend,
    async logits(context, options) {
      throwIfAborted(signal)
      const step = { context, asked: performance.now(), answered: NaN, maskMs: 0 }
      if (steps.push(step) === TOKENS_PER_ROUND + 2) enough.abort()
      const onSubmitted = (): void => {
        const started = performance.now()
        options?.onSubmitted?.()
        step.maskMs = performance.now() - started
      }
      const logits = await backend.logits(context, { ...options, onSubmitted })
      step.answered = performance.now()
      return logits
    },
  }
  try {
    await start(watched, { signal: enough.signal }).add`${OPENING}${regex(SENTENCES, { temperature: 1, seed })}`
  } catch (error) {
    if (!enough.signal.aborted) throw error
  }
  return steps.slice(1)
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]
}
