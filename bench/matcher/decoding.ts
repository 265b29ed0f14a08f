// The real decoder over a stand-in model, whose time is left out.
import { type Backend, gen, type Grammar, json, start, type Tokenizer } from "../../engine/index.ts"
import { now } from "./clock.ts"
import { quantile } from "./measure.ts"
import { SCHEMAS } from "./schemas.ts"
import { seededRandom } from "./workloads.ts"

const TOKENS = 4200

export const STEP_GRAMMARS: Record<string, Grammar> = {
  "text, greedy": gen({ stop: "</answer>", maxTokens: TOKENS + 10 }),
  "text, temperature 0.8": gen({ stop: "</answer>", maxTokens: TOKENS + 10, temperature: 0.8, seed: 1 }),
  "text, top-p 0.9": gen({ stop: "</answer>", maxTokens: TOKENS + 10, temperature: 0.8, topP: 0.9, seed: 1 }),
  "JSON, greedy": json({ type: "array", items: SCHEMAS.order.schema }, { maxTokens: 2 * TOKENS }),
}

/** Median microseconds. */
export interface StepTiming {
  step: number
  /** Of a plain softmax and top ten, which runs between the steps. */
  plain: number
  /** The step over the plain one, around token 4,000, over the same around token 400. */
  growth: number
}

/** Times everything from one forward pass to the next. */
export async function timeSteps(grammar: Grammar, tokenizer: Tokenizer, prose: string): Promise<StepTiming> {
  const orders = spaced(Array.from({ length: 150 }, () => SCHEMAS.order.value))
  const isJson = grammar.node.kind === "json"
  const model = isJson ? writing(orders, tokenizer) : cycling(tokenizer.encode(prose))
  const logitsFor = noisyLogits(tokenizer.size)
  const probabilities = new Float32Array(tokenizer.size)
  const steps: number[] = []
  const plain: number[] = []
  const stop = new AbortController()
  let returned: number | undefined
  const backend: Backend = {
    tokenizer,
    contextLength: 10 * TOKENS,
    async logits(context) {
      if (returned !== undefined) steps.push(now() - returned)
      if (steps.length === TOKENS) stop.abort()
      const logits = logitsFor(model(context))
      if (steps.length % 10 === 0) {
        const before = now()
        plainTopTen(logits, probabilities)
        plain.push(now() - before)
      }
      returned = now()
      return logits
    },
  }
  try {
    await start(backend, { signal: stop.signal }).add("Write:\n", grammar)
  } catch (error) {
    if (!stop.signal.aborted) throw error
  }
  if (steps.length < TOKENS) throw new Error(`The text ended after ${steps.length} tokens.`)
  const around = (token: number): number =>
    quantile(steps.slice(token - 200, token + 200), 0.5) / quantile(plain.slice(token / 10 - 20, token / 10 + 20), 0.5)
  return { step: quantile(steps, 0.5), plain: quantile(plain, 0.5), growth: around(4000) / around(400) }
}

/** How many tokens a JSON record has, and how many forward passes it takes. */
export async function countPasses(tokenizer: Tokenizer): Promise<{ tokens: number; passes: number }> {
  const record = spaced(SCHEMAS.order.value)
  const model = writing(record, tokenizer)
  const logitsFor = noisyLogits(tokenizer.size)
  let passes = 0
  const backend: Backend = {
    tokenizer,
    contextLength: 1000,
    logits: async (context) => (passes++, logitsFor(model(context))),
  }
  const { text } = await start(backend).add("Write:\n", json(SCHEMAS.order.schema))
  if (text !== `Write:\n${record}`) throw new Error(`The record came out as ${text}`)
  return { tokens: tokenizer.encode(record).length, passes }
}

/** Gives the token that it wants next. */
type ScriptedLogits = (context: readonly number[]) => number

function cycling(tokens: number[]): ScriptedLogits {
  return (context) => tokens[context.length % tokens.length]
}

/** Wants the text after the prompt to become `target`, in the usual tokens. */
function writing(target: string, tokenizer: Tokenizer): ScriptedLogits {
  const whole = Buffer.from(`Write:\n${target}`)
  const lengths = Uint16Array.from({ length: tokenizer.size }, (_, id) => tokenizer.bytes(id).length)
  return (context) => {
    const written = context.reduce((sum, id) => sum + lengths[id], 0)
    return tokenizer.encode(whole.subarray(written, written + 40).toString()).at(0) ?? tokenizer.endTokens[0]
  }
}

/** Bell-shaped scores, with one far ahead, as a model's are. */
function noisyLogits(size: number): (wanted: number) => Float32Array {
  const random = seededRandom(1)
  const noise = Float32Array.from({ length: 2 * size }, () => 4 * (random() + random() + random() + random() - 2))
  const logits = new Float32Array(size)
  return (wanted) => {
    const from = Math.floor(random() * size)
    logits.set(noise.subarray(from, from + size))
    logits[wanted] = 24
    return logits
  }
}

function plainTopTen(logits: Float32Array, probabilities: Float32Array): number[] {
  let top = -Infinity
  for (let id = 0; id < logits.length; id++) if (logits[id] > top) top = logits[id]
  let total = 0
  for (let id = 0; id < logits.length; id++) total += probabilities[id] = Math.exp(logits[id] - top)
  const best: number[] = []
  let bar = -1
  for (let id = 0; id < logits.length; id++) {
    if ((probabilities[id] /= total) <= bar) continue
    best.push(id)
    best.sort((a, b) => probabilities[b] - probabilities[a])
    if (best.length > 10) best.pop()
    if (best.length === 10) bar = probabilities[best[9]]
  }
  return best
}

/** With `", "` and `": "`, as `json` writes by default. */
function spaced(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => (comma ? ", " : ""))
}
