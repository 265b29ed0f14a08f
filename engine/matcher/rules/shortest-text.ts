// The shortest text that finishes plain rules. A search byte by byte would take exponential time over nested ones.
import { spend } from "../budget.ts"
import { settle } from "../parser/ending.ts"
import { shortestEnding } from "../shortest.ts"
import type { ByteString } from "../word-trie.ts"
import type { EarleyParser, EarleySet } from "./earley.ts"
import type { GrammarSymbol, Item } from "./productions.ts"

/** A symbol that began at a set has ended. */
interface SymbolCompletion {
  set: EarleySet
  symbol: GrammarSymbol
  /** The first way on that was found to be shortest: the rest of a production, and what that completes. */
  best?: Onward
}

interface Onward {
  item: Item
  /** Absent for the production of the whole text. */
  completes?: SymbolCompletion
}

const symbolLengths = new WeakMap<GrammarSymbol, number>()
const shortestProductions = new WeakMap<GrammarSymbol, Item>()
const completionLengths = new WeakMap<SymbolCompletion, number>()
const completions = new WeakMap<EarleySet, Map<GrammarSymbol, SymbolCompletion>>()

/** From the end of a terminal that began at `set`, to the end of the text. */
export function textAfter(
  parser: EarleyParser,
  set: EarleySet,
  terminal: GrammarSymbol,
): { length: number; text(): ByteString } {
  function waysOn({ set, symbol }: SymbolCompletion): Onward[] {
    const predicted = { items: parser.predictionOf(set).waiting.get(symbol) ?? [], origin: set }
    return [...set.entries.map(({ items, origin }) => ({ items: items.members, origin })), predicted].flatMap(
      ({ items, origin }) =>
        items
          .filter((item) => item.symbol === symbol)
          .map(({ next, rule }) => ({ item: next!, completes: origin && completionOf(origin, rule) })),
    )
  }
  function measure(completion: SymbolCompletion): number {
    let least = completionLengths.get(completion)!
    for (const way of waysOn(completion)) {
      const length = lengthFrom(way.item) + (way.completes ? completionLengths.get(way.completes)! : 0)
      if (length < least) [least, completion.best] = [length, way]
    }
    return least
  }
  const first = completionOf(set, terminal)
  return {
    length: settle(
      first,
      completionLengths,
      (each) => waysOn(each).flatMap(({ completes }) => completes ?? []),
      measure,
    ),
    text() {
      let text = ""
      for (let way = first.best; way; way = way.completes?.best) text += textFrom(way.item)
      return text
    },
  }
}

function completionOf(set: EarleySet, symbol: GrammarSymbol): SymbolCompletion {
  if (!completions.has(set)) completions.set(set, new Map())
  const known = completions.get(set)!
  if (!known.has(symbol)) known.set(symbol, { set, symbol })
  return known.get(symbol)!
}

function symbolsFrom(item: Item): GrammarSymbol[] {
  const symbols: GrammarSymbol[] = []
  for (; item.symbol; item = item.next!) symbols.push(item.symbol)
  return symbols
}

function lengthFrom(item: Item): number {
  const parts = ({ isNullable, productions }: GrammarSymbol): GrammarSymbol[] =>
    isNullable ? [] : (productions?.().flatMap(symbolsFrom) ?? [])
  return symbolsFrom(item).reduce((sum, symbol) => sum + settle(symbol, symbolLengths, parts, measureSymbol), 0)
}

function measureSymbol(symbol: GrammarSymbol): number {
  if (symbol.start) return shortestEnding(symbol.start).length
  if (symbol.isNullable || !symbol.productions) return 0
  let least = symbolLengths.get(symbol)!
  for (const first of symbol.productions()) {
    const length = symbolsFrom(first).reduce((sum, part) => sum + symbolLengths.get(part)!, 0)
    if (length >= least) continue
    least = length
    shortestProductions.set(symbol, first)
  }
  return least
}

function textFrom(item: Item): ByteString {
  let text = ""
  const pending = symbolsFrom(item).reverse()
  for (let symbol = pending.pop(); symbol; symbol = pending.pop()) {
    spend(2)
    const production = shortestProductions.get(symbol)
    if (symbol.start) text += shortestEnding(symbol.start)
    else if (production) for (const part of symbolsFrom(production).reverse()) pending.push(part)
  }
  return text
}
