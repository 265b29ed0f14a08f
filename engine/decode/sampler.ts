import { EspalierError, throwIfAborted } from "../errors.ts"
import type { Sampling } from "../grammar/nodes.ts"
import { isAllowed } from "../matcher/matcher.ts"
import type { Backend, LogitsOptions } from "../models/backend.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import type { AppendStats, Candidate, Token } from "../program/trace.ts"
import { holdLogits, readLogits, readLogProbs } from "./read-logits.ts"
import { displayBytes } from "./symbols.ts"
import { changesLogits, penalize, type History } from "./penalties.ts"
import { pick, score, type Scores } from "./sample.ts"
import { pickOption, scoreSequences } from "./score-sequences.ts"

/** What the model may choose from at one step. */
export interface TokenChoice extends History {
  /** Bytes of the context that have no token yet, and that the token must start with. */
  held: number[]
  /** Called at most once, if possible while the back end works. */
  mask(): Uint32Array
  /** If false, the model picks from all tokens, and the mask only says whether it picked an allowed one. */
  masked: boolean
  sampling: Sampling
  /** The token that a chosen option needs here. The model is asked only for its figures. */
  settled?: number
}

/** A sampled token. */
export interface Draw {
  id: number
  /** Its place among the append's draws. */
  index: number
  allowed: boolean
  held: number[]
  /** The option of a `select` that was chosen with it. */
  option?: string
  figures: Pick<Token, "logProb" | "candidates" | "runnersUp" | "logMass" | "entropy" | "ms">
}

/** A token, and what it was picked from. `logits` has at least its own and those of the tokens in `scores`. */
interface Picked {
  id: number
  logits: Readonly<Record<number, number>>
  mask: Uint32Array
  scores: Scores
}

/** JSON has no -Infinity, so a token that the model rules out gets this log probability. */
const IMPOSSIBLE = -1e4

/** Draws the tokens of one append: from the recording of a branch while that lasts, and then from the model. */
export class Sampler {
  readonly stats: Omit<AppendStats, "ms"> = { forwardPasses: 0, cachedTokens: 0, matcherMs: 0 }
  readonly #backend: Backend
  readonly #replay: readonly Token[]
  readonly #signal?: AbortSignal
  readonly #fallbackSeed = Math.floor(Math.random() * 2 ** 32)
  #draws = 0

  constructor(backend: Backend, replay: readonly Token[], signal?: AbortSignal) {
    this.#backend = backend
    this.#replay = replay
    this.#signal = signal
  }

  async draw(choice: TokenChoice): Promise<Draw> {
    throwIfAborted(this.#signal)
    const { replayed } = this
    const isRecorded = replayed && (replayed.id !== undefined || replayed.option === undefined)
    const draw = isRecorded ? this.#repeat(replayed, choice) : await this.#sample(choice)
    return { ...draw, index: this.#draws++, held: choice.held }
  }

  /** What stands in for the next draw. */
  get replayed(): Token | undefined {
    return this.#replay.at(this.#draws)
  }

  /** The last draw is not used. */
  takeBack(): void {
    this.#draws--
  }

  /** Draws one of several options, each given as the ids of the context with it, by their whole probabilities. */
  async drawOption(options: number[][], context: number[], sampling: Sampling): Promise<number> {
    const logProbs = await scoreSequences(context, options, (ids, wanted) =>
      readLogProbs(this.#backend, ids, wanted, this.#pass(ids)),
    )
    return pickOption(logProbs, sampling, this.#random(sampling, context))
  }

  /** Runs work that counts as the matcher's. */
  timed<Result>(work: () => Result): Result {
    const started = performance.now()
    const result = work()
    this.stats.matcherMs += performance.now() - started
    return result
  }

  #repeat(token: Token, choice: TokenChoice): Pick<Draw, "id" | "allowed" | "figures"> {
    const { id = -1, logProb, candidates, runnersUp, logMass, entropy, ms } = token
    const known = Number.isInteger(id) && id >= 0 && id < this.#backend.tokenizer.size
    const allowed = known && isAllowed(choice.mask(), id)
    if (!known || (choice.masked && !allowed)) {
      throw new EspalierError("invalid-argument", "The recorded tokens do not fit this grammar and model.")
    }
    return { id, allowed, figures: { logProb, candidates, ...(runnersUp && { runnersUp }), logMass, entropy, ms } }
  }

  async #sample(choice: TokenChoice): Promise<Pick<Draw, "id" | "allowed" | "figures">> {
    const started = performance.now()
    const { tokenizer } = this.#backend
    const isHeld = this.#backend.holdLogits && !changesLogits(choice.sampling)
    const { id, logits, mask, scores } = await (isHeld ? this.#pickFromHeld(choice) : this.#pickFromAll(choice))
    if (id < 0)
      throw new EspalierError("unspellable", "The model has no token for any text that the grammar allows here.")

    const ms = rounded(performance.now() - started, 1)
    const figures = {
      logProb: rounded(logits[id] - scores.logTotal, 6),
      ...figuresOf(logits, mask, scores, tokenizer),
      ms,
    }
    return { id, allowed: isAllowed(mask, id), figures }
  }

  async #pickFromAll(choice: TokenChoice): Promise<Picked> {
    const [logits, mask] = await this.#forward(choice, readLogits)
    const { size } = this.#backend.tokenizer
    const applied = choice.masked ? mask : null
    const scores = score(logits, size, applied)
    const random = this.#random(choice.sampling, choice.context)
    const steered = penalize(logits, size, choice.sampling, choice)
    const id =
      choice.settled ??
      pick(steered, size, applied, steered === logits ? scores : score(steered, size, applied), choice.sampling, random)
    return { id, logits, mask, scores }
  }

  async #pickFromHeld(choice: TokenChoice): Promise<Picked> {
    const [fetched, mask] = await this.#forward(choice, holdLogits)
    const { settled, sampling, context } = choice
    const applied = choice.masked ? mask : null
    const [scores, id] = await Promise.all([
      fetched.score(applied),
      settled === undefined
        ? fetched.pick(applied, sampling, this.#random(sampling, context))
        : fetched.logProbs([settled]).then(() => settled),
    ])
    return { id, logits: fetched.logits, mask, scores }
  }

  #random({ seed = this.#fallbackSeed }: Sampling, context: readonly number[]): number {
    return randomAt(seed, context.length)
  }

  async #forward<Logits>(
    choice: TokenChoice,
    read: (backend: Backend, context: readonly number[], options: LogitsOptions) => Promise<Logits>,
  ): Promise<[Logits, Uint32Array]> {
    let mask: Promise<Uint32Array> | undefined
    const computeMask = (): void => {
      // As a promise, so that a refusal is thrown here and not inside the back end.
      mask ??= new Promise((resolve) => resolve(this.timed(() => choice.mask())))
      mask.catch(() => {})
    }
    const logits = await read(this.#backend, choice.context, {
      ...this.#pass(choice.context),
      onSubmitted: computeMask,
    })
    computeMask()
    return [logits, await mask!]
  }

  /** Counts a forward pass, and gives its options. */
  #pass(context: readonly number[]): LogitsOptions {
    const isFirst = this.stats.forwardPasses++ === 0
    return {
      signal: this.#signal,
      onRead: (tokens) => {
        if (isFirst) this.stats.cachedTokens = Math.max(0, context.length - tokens)
      },
    }
  }
}

/** The figures of one step that are the same whichever token is drawn. */
export function figuresOf(
  logits: Picked["logits"],
  mask: Uint32Array,
  scores: Scores,
  tokenizer: Tokenizer,
): Draw["figures"] {
  function candidate(id: number): Candidate {
    const control = tokenizer.controlName(id)
    return {
      ...(control === undefined ? displayBytes(tokenizer.bytes(id)) : { text: control, bytes: "" }),
      id,
      logProb: rounded(logits[id] - scores.logTotal, 6),
      allowed: isAllowed(mask, id),
    }
  }
  return {
    candidates: scores.best.map(candidate),
    ...(scores.runnersUp.length > 0 && { runnersUp: scores.runnersUp.map(candidate) }),
    logMass: rounded(scores.logMass, 6),
    entropy: rounded(scores.entropy, 4),
  }
}

/** A number in [0, 1) that depends on nothing else, so a fork or a rerun draws what a cold run draws. */
export function randomAt(seed: number, position: number): number {
  const mix = (word: number): number => {
    word = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35)
    return word ^ (word >>> 16)
  }
  const key = mix(mix(seed ^ 0x9e3779b9) ^ Math.floor(seed / 2 ** 32))
  return (mix(key ^ mix(position + 0x7f4a7c15)) >>> 0) / 2 ** 32
}

export function rounded(value: number, digits: number): number {
  const scale = 10 ** digits
  return Math.round(Math.max(value, IMPOSSIBLE) * scale) / scale || 0
}
