// A grammar without a model: random texts that it allows, and whether a given text is one of them.
import { isIgnoredRule, type GrammarNode } from "../grammar/nodes.ts"
import { withinBudget } from "../matcher/budget.ts"
import { listBytes } from "../matcher/byte-set.ts"
import type { MatchState } from "../matcher/match-state.ts"
import { compileForText } from "../matcher/parser/compile.ts"
import { nearestEnding } from "../matcher/parser/ending.ts"
import { Parse } from "../matcher/parser/parse.ts"
import type { ParserThread } from "../matcher/parser/threads.ts"
import { describeNext, sourcesOf, type Refusal } from "./explain.ts"
import { bytesOf, characterBoundary, textOf, type InputSymbol } from "./symbols.ts"

export const MAX_TRIED_TEXT = 20_000
const SAMPLES_SHOWN = 4
const SAMPLE_LENGTHS = [12, 20, 30, 40, 60, 60]
const MAX_SAMPLE_BYTES = 2000

/** `offending` is empty where all of the text fits. Then `expected` is what could come next. */
export interface TextVerdict extends Refusal {
  /** It is a whole text of the grammar, and not only the start of one. */
  isWhole: boolean
}

export class GrammarTrial {
  readonly #start: Parse
  /** The text that was checked last, a character or control token at a time, and the parse after each. */
  readonly #read: { text: string; parse: Parse }[] = []

  /** Throws if the grammar is refused. */
  constructor(grammar: GrammarNode) {
    this.#start = Parse.of(compileForText(grammar))
  }

  /** Reads only what has changed since the last call. A control token is written by its name. */
  check(text: string): TextVerdict {
    let [at, kept] = [0, 0]
    for (const { text: piece } of this.#read) {
      // The name of a control token may have been read as characters while it was unfinished.
      if ((controlAt(this.#parseAfter(kept), text, at) ?? piece) !== piece || !text.startsWith(piece, at)) break
      at += piece.length
      kept++
    }
    this.#read.length = kept

    let parse = this.#parseAfter(kept)
    let offending = ""
    while (at < text.length && !offending) {
      const control = controlAt(parse, text, at)
      const piece = control ?? String.fromCodePoint(text.codePointAt(at)!)
      const next = withinBudget(() => readAll(parse, control ? [control] : bytesOf(piece)))
      if (!next) offending = piece
      else {
        this.#read.push({ text: piece, parse: (parse = next) })
        at += piece.length
      }
    }
    const [fits, rest] = [text.slice(0, at), text.slice(at + offending.length)]
    const isWhole = !offending && parse.accepted() !== undefined
    return { fits, offending, rest, isWhole, expected: describeNext(parse), sources: sourcesOf(parse) }
  }

  /** A few different texts, the shortest first. Of those drawn, the longer are kept, as they show more. */
  samples(random: () => number): string[] {
    const drawn = new Set(SAMPLE_LENGTHS.flatMap((length) => this.sample(random, length) ?? []))
    return [...drawn].sort((a, b) => a.length - b.length).slice(-SAMPLES_SHOWN)
  }

  /** It wanders for about `length` bytes, and then takes the nearest way out. Undefined if that is too far. */
  sample(random: () => number, length: number): string | undefined {
    const symbols: InputSymbol[] = []
    let parse: Parse | undefined = this.#start
    while (parse && symbols.length <= MAX_SAMPLE_BYTES) {
      const from: Parse = parse
      const choices = from.threads.filter(({ step }) => step.op !== "accept")
      const isOver = choices.every(isIgnored)
      const isLong = symbols.length >= length
      if (from.accepted() && (isLong || isOver || (symbols.length > 0 && random() < 0.15))) {
        return textOf(symbols)
      }
      const thread = pickThread(choices, random, { isSpaced: symbols.length > 0 })
      const more = withinBudget(() =>
        isLong ? nearestEnding(choices).symbols : wander(thread, random, length - symbols.length),
      )
      symbols.push(...more.slice(0, MAX_SAMPLE_BYTES + 1))
      parse = readAll(from, more.slice(0, MAX_SAMPLE_BYTES + 1))
    }
    return undefined
  }

  #parseAfter(pieces: number): Parse {
    return this.#read[pieces - 1]?.parse ?? this.#start
  }
}

function controlAt(parse: Parse, text: string, at: number): string | undefined {
  return parse.nextControls().find((token) => text.startsWith(token, at))
}

function readAll(from: Parse, symbols: Iterable<InputSymbol>): Parse | undefined {
  let parse = from
  for (const symbol of symbols) {
    const next = parse.read(symbol)
    if (!(next instanceof Parse)) return undefined
    parse = next
  }
  return parse
}

const isIgnored = ({ step }: ParserThread): boolean => step.op === "match" && isIgnoredRule(step.ruleName)
const isUnderWay = ({ step, state }: ParserThread): boolean => step.op === "match" && state !== step.start

/** Mostly one that starts afresh. A space goes wherever ignored text may, which keeps words apart. */
function pickThread(threads: ParserThread[], random: () => number, { isSpaced }: { isSpaced: boolean }): ParserThread {
  const gap = threads.find((thread) => isIgnored(thread) && !isUnderWay(thread) && thread.state!.next(0x20))
  if (gap && isSpaced && !threads.some((thread) => isIgnored(thread) && isUnderWay(thread))) return gap
  return pick(threads, (thread) => (isIgnored(thread) ? 0.001 : isUnderWay(thread) ? 0.1 : 1), random)
}

/** Symbols that take a thread to a place where its step may end, or as far as `room` allows. */
function wander(thread: ParserThread, random: () => number, room: number): InputSymbol[] {
  if (thread.step.op === "control") return [thread.step.token]
  if (isIgnored(thread) && thread.state!.next(0x20)) return [0x20]
  const bytes: number[] = []
  for (let state = thread.state!; ;) {
    const byte = pickByte(state, random)
    bytes.push(byte)
    state = state.next(byte)!
    if (characterBoundary(bytes, bytes.length) < bytes.length) continue
    const mayEnd = state.accepts && (random() < 0.3 || !state.nextBytes().some(Boolean))
    if (mayEnd || bytes.length >= Math.max(room, 8)) return bytes
  }
}

/** How likely each kind of byte is, however many of that kind are allowed, so that samples can be read. */
const KINDS: [RegExp, number][] = [
  [/[a-z]/, 12],
  [/\d/, 3],
  [/[A-Z]/, 1],
  [/["')\]}]/, 2.5],
  [/[,[{]/, 0.5],
  [/[ \n]/, 1],
  [/[!-[\]-~]/, 0.4],
  [/[^]/, 0.001],
]

function pickByte(state: MatchState, random: () => number): number {
  const byKind = new Map<(typeof KINDS)[number], number[]>()
  for (const byte of listBytes(state.nextBytes())) {
    const kind = KINDS.find(([pattern]) => pattern.test(String.fromCharCode(byte)))!
    byKind.set(kind, [...(byKind.get(kind) ?? []), byte])
  }
  const [, bytes] = pick([...byKind], ([[, weight]]) => weight, random)
  return pick(bytes, (byte) => (byte === 0x22 ? 3 : 1), random)
}

function pick<Item>(items: Item[], weightOf: (item: Item) => number, random: () => number): Item {
  let left = random() * items.reduce((sum, item) => sum + weightOf(item), 0)
  return items.find((item) => (left -= weightOf(item)) <= 0) ?? items.at(-1)!
}
