// The likeliest texts of a grammar. The search takes the best hypothesis first, so it ends as soon as enough are
// complete. Its beam counts distinct texts of each length in bytes, and not tokens: a grammar of n texts never has more
// than n of one length, so a beam of n loses nothing, however many ways there are to spell them.
import { EspalierError, throwIfAborted } from "../errors.ts"
import { isAllowed } from "../matcher/matcher.ts"
import type { Backend } from "../models/backend.ts"
import type { BestRequest } from "../program/runner.ts"
import type { Token } from "../program/trace.ts"
import { DecodeState } from "./decode-state.ts"
import { splitOpening } from "./grammar-cursor.ts"
import { readLogits } from "./read-logits.ts"
import { score } from "./sample.ts"
import { figuresOf, rounded, type Draw, type TokenChoice } from "./sampler.ts"
import { characterBoundary, sharedLength, tokenize } from "./symbols.ts"
import { TokenBuffer, type BufferedToken } from "./token-buffer.ts"
import { openTurn } from "./turns.ts"

/** For each place in the beam, this many of a step's tokens are tried, since several may start the same text. */
const TOKENS_PER_PLACE = 16
const MAX_WHITESPACE_BYTE = 0x20

interface Hypothesis {
  state: DecodeState
  draws: Draw[]
  /** Absent once the grammar is complete. */
  choice?: TokenChoice
  /** It is spelled as the tokenizer would spell it, as far as can be told yet. */
  isCanonical: boolean
  logProb: number
  /** The part of `logProb` that is the forced tokens'. Later text may spell them anew. */
  ofForced: number
}

/** Work that waits for its turn. `logProb` is the most that can come of it. */
interface BeamTask extends Pick<Hypothesis, "isCanonical" | "logProb"> {
  run(): void | Promise<void>
}

export interface Found {
  replay: Token[]
  logProb: number
}

export function beamSearch(backend: Backend, request: BestRequest, signal?: AbortSignal): Promise<Found[]> {
  return new BeamSearch(backend, request, signal).run()
}

class BeamSearch {
  readonly #backend: Backend
  readonly #request: BestRequest
  readonly #signal?: AbortSignal
  readonly #root: DecodeState
  /** The ids before the grammar, and where the search's text starts among the buffer's symbols. */
  readonly #prompt: number[]
  readonly #start: number
  readonly #beam: Beam
  /** The next is last. Other spellings than the tokenizer's are only a way on where that leads nowhere. */
  readonly #tasks: BeamTask[] = []
  readonly #forcedLogProbs = new WeakMap<BufferedToken, number>()
  readonly #expanded = new Set<string>()
  readonly #complete = new Map<string, Hypothesis>()
  #deadEnd?: EspalierError

  constructor(backend: Backend, request: BestRequest, signal?: AbortSignal) {
    const { tokenizer } = backend
    const { marker, grammar } = openTurn(request.context, undefined, request.grammar, tokenizer)
    const [opening, rest] = splitOpening(grammar)
    const buffer = new TokenBuffer(request.context, tokenizer)
    buffer.writeMarker(marker)
    this.#prompt = buffer.idsWith([])
    this.#start = buffer.symbols.length
    buffer.writeText(opening, "given")
    this.#root = DecodeState.of(rest, buffer, tokenizer)
    this.#backend = backend
    this.#request = request
    this.#signal = signal
    this.#beam = new Beam(request.beam)
  }

  async run(): Promise<Found[]> {
    this.#arrive({ state: this.#root, draws: [], isCanonical: true, logProb: 0, ofForced: 0 }, true)
    while (this.#tasks.length > 0 && this.#complete.size < this.#request.count) {
      throwIfAborted(this.#signal)
      try {
        await this.#tasks.pop()!.run()
      } catch (error) {
        if (!(error instanceof EspalierError && ["max-tokens", "context-full"].includes(error.code))) throw error
        this.#deadEnd ??= error
      }
    }
    if (this.#complete.size > 0) return this.#results([...this.#complete.values()])
    throw this.#deadEnd ?? new EspalierError("model", "The model gives no text of this grammar any probability.")
  }

  #add(task: BeamTask): void {
    let [low, high] = [0, this.#tasks.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      const other = this.#tasks[middle]
      const goesFirst = other.isCanonical === task.isCanonical ? other.logProb > task.logProb : other.isCanonical
      if (goesFirst) high = middle
      else low = middle + 1
    }
    this.#tasks.splice(low, 0, task)
  }

  /** Writes the forced text after a draw. Scoring it takes the model, so that waits for its turn too. */
  #arrive(drawn: Hypothesis, goesOn: boolean): void {
    const { state } = drawn
    const choice = goesOn && state.fastForward() ? state.choice() : undefined
    const hypothesis = { ...drawn, choice, isCanonical: drawn.isCanonical && this.#isCanonical(state, choice) }
    const run = async (): Promise<void> => {
      if (!this.#isWanted(hypothesis)) return
      hypothesis.ofForced = await this.#scoreForced(state.buffer)
      hypothesis.logProb += hypothesis.ofForced - drawn.ofForced
      this.#add({ ...hypothesis, run: () => this.#visit(hypothesis) })
    }
    this.#add({ ...hypothesis, run })
  }

  #isWanted(hypothesis: Hypothesis): boolean {
    const text = this.#textOf(hypothesis)
    if (!hypothesis.choice) return !this.#complete.has(text)
    return (hypothesis.isCanonical || !this.#expanded.has(this.#placeOf(hypothesis))) && this.#beam.hasRoom(text)
  }

  async #visit(hypothesis: Hypothesis): Promise<void> {
    if (!this.#isWanted(hypothesis) || hypothesis.logProb === -Infinity) return
    const text = this.#textOf(hypothesis)
    if (!hypothesis.choice) return void this.#complete.set(text, hypothesis)
    this.#beam.add(text)
    this.#expanded.add(this.#placeOf(hypothesis))

    const { state, draws, choice, isCanonical } = hypothesis
    for (const { draw, logProb: own } of await this.#nextDraws(state, choice, draws.length)) {
      const logProb = hypothesis.logProb + own
      const run = (): void => {
        const fork = state.fork()
        this.#arrive({ ...hypothesis, state: fork, draws: [...draws, draw], logProb }, fork.take(draw))
      }
      this.#add({ isCanonical, logProb, run })
    }
  }

  /** The likeliest tokens that go on, and one that stands for all the ways to end here. */
  async #nextDraws(state: DecodeState, choice: TokenChoice, index: number): Promise<{ draw: Draw; logProb: number }[]> {
    const { tokenizer } = this.#backend
    const started = performance.now()
    const logits = await readLogits(this.#backend, choice.context, { signal: this.#signal })
    const mask = choice.mask()
    const scores = score(logits, tokenizer.size, choice.masked ? mask : null)
    const figures = { ...figuresOf(logits, mask, scores, tokenizer), ms: rounded(performance.now() - started, 1) }
    const logProbOf = (id: number): number => logits[id] - scores.logTotal
    const drawOf = (id: number): Draw => ({
      id,
      index,
      allowed: isAllowed(mask, id),
      held: choice.held,
      figures: { logProb: rounded(logProbOf(id), 6), ...figures },
    })

    const goingOn: number[] = []
    // Midway, only free text needs an end token. After any other span, what follows can simply be written.
    const mayEnd = !choice.masked || state.cursor.isFree()
    const ending = { id: -1, probability: 0 }
    for (let id = 0; id < tokenizer.size; id++) {
      const allowed = isAllowed(mask, id)
      if (allowed && !state.isEndToken(id)) goingOn.push(id)
      else if (mayEnd && (allowed || !choice.masked)) {
        ending.probability += Math.exp(logProbOf(id))
        if (ending.id < 0 || logits[id] > logits[ending.id]) ending.id = id
      }
    }
    const next = goingOn
      .sort((a, b) => logits[b] - logits[a] || a - b)
      .slice(0, TOKENS_PER_PLACE * this.#request.beam)
      .map((id) => ({ draw: drawOf(id), logProb: logProbOf(id) }))
    if (ending.id >= 0) next.push({ draw: drawOf(ending.id), logProb: Math.log(ending.probability) })
    return next.filter(({ logProb }) => logProb > -Infinity).reverse()
  }

  /** The log probability of the forced tokens, each of which is scored once. */
  async #scoreForced({ ids, tokens }: TokenBuffer): Promise<number> {
    const [offset, fromPrompt] = [ids.length - tokens.length, sharedLength(ids, this.#prompt)]
    let sum = 0
    for (const [index, token] of tokens.entries()) {
      if (offset + index < fromPrompt || token.draw || token.cutFrom) continue
      if (!this.#forcedLogProbs.has(token)) this.#forcedLogProbs.set(token, await this.#logProbAt(ids, offset + index))
      sum += this.#forcedLogProbs.get(token)!
    }
    return sum
  }

  /** How whitespace and half a character are tokenized depends on what follows, so they are not judged until it comes. */
  #isCanonical({ buffer: { symbols, tokens } }: DecodeState, choice?: TokenChoice): boolean {
    const isSettled = ({ to }: BufferedToken): boolean =>
      !(Number(symbols[to - 1]) <= MAX_WHITESPACE_BYTE) && characterBoundary(symbols, to) === to
    const judged = choice ? tokens.slice(0, tokens.findLastIndex(isSettled) + 1) : tokens
    const ids = tokenize(symbols.slice(0, judged.at(-1)?.to ?? 0), this.#backend.tokenizer)
    return ids.length === judged.length && judged.every(({ id }, index) => id === ids[index])
  }

  /** One character for each symbol. */
  #textOf({ state }: Hypothesis): string {
    const { tokenizer } = this.#backend
    const codeOf = (symbol: number | string): number =>
      typeof symbol === "number" ? symbol : 256 + tokenizer.controlId(symbol)!
    return state.buffer.symbols
      .slice(this.#start)
      .reduce<string>((text, symbol) => text + String.fromCharCode(codeOf(symbol)), "")
  }

  /** The same text may be part way through a token, or in a span that has been ended. */
  #placeOf(hypothesis: Hypothesis): string {
    return `${hypothesis.choice!.held.length},${hypothesis.state.buffer.dropped.length},${this.#textOf(hypothesis)}`
  }

  /** Healing has the model write the prompt's last tokens again. Those that every text leaves as they were do not count. */
  async #results(complete: Hypothesis[]): Promise<Found[]> {
    const spellings = complete.map((hypothesis) => this.#spellingOf(hypothesis))
    const kept = Math.min(...spellings.map((ids) => sharedLength(ids, this.#prompt)))
    const results: Found[] = []
    for (const [index, { state, draws, logProb: found }] of complete.entries()) {
      const { ids, tokens } = state.buffer
      const shared = sharedLength(ids, spellings[index])
      let logProb = found
      for (const [at, token] of tokens.entries()) {
        const position = ids.length - tokens.length + at
        if (position < kept || position >= shared)
          logProb -= token.draw?.figures.logProb ?? this.#forcedLogProbs.get(token) ?? 0
      }
      for (let at = Math.max(shared, kept); at < spellings[index].length; at++)
        logProb += await this.#logProbAt(spellings[index], at)
      results.push({
        replay: draws.map(({ id, figures }): Token => ({ text: "", origin: "generated", id, ...figures })),
        logProb,
      })
    }
    return results.sort((a, b) => b.logProb - a.logProb)
  }

  /** The ids that a text is scored by: the tokenizer's, as for `rank`, unless a stop has cut a token. */
  #spellingOf({ state: { buffer }, isCanonical }: Hypothesis): number[] {
    const { ids, tokens, symbols } = buffer
    if (isCanonical || tokens.some(({ cutFrom }) => cutFrom)) return ids
    return [...ids.slice(0, ids.length - tokens.length), ...tokenize(symbols, this.#backend.tokenizer)]
  }

  async #logProbAt(ids: number[], position: number): Promise<number> {
    const logits = await readLogits(this.#backend, ids.slice(0, position), { signal: this.#signal })
    return logits[ids[position]] - score(logits, this.#backend.tokenizer.size, null).logTotal
  }
}

/** The texts that the search has gone on from, which it meets best first: at most `width` starts of each length. */
class Beam {
  readonly #width: number
  /** A trie, whose nodes are counted by depth. */
  readonly #root: BeamNode = new Map()
  readonly #counts: number[] = []
  /** More than `width` better texts have reached this length, so shorter ones are out. */
  #passed = 0

  constructor(width: number) {
    this.#width = width
  }

  hasRoom(text: string): boolean {
    if (text.length < this.#passed) return false
    let depth = 0
    for (let node = this.#root.get(text[0]); node; node = node.get(text[depth])) depth++
    const full = this.#counts.findLastIndex((count, at) => at >= depth && at < text.length && count >= this.#width)
    this.#passed = Math.max(this.#passed, full + 1)
    return full < 0
  }

  add(text: string): void {
    let node = this.#root
    for (let depth = 0; depth < text.length; depth++) {
      if (!node.has(text[depth])) {
        node.set(text[depth], new Map())
        this.#counts[depth] = (this.#counts[depth] ?? 0) + 1
      }
      node = node.get(text[depth])!
    }
  }
}

type BeamNode = Map<string, BeamNode>
