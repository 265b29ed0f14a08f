// Earley's parser, with nothing worked out twice. Equal sets are one object, which remembers where each symbol leads.
// Items with one origin move together, so what a symbol does to them is looked up, as in an LR parser.
import { spend } from "../budget.ts"
import { reserve, StateTable } from "../state-table.ts"
import type { GrammarSymbol, Item, Productions } from "./productions.ts"

let made = 0

/** Things with ids, in order. Equal lists are one object, as long as they are cached. */
class IdList<Member extends { id: number }> {
  readonly id: number = made++
  readonly members: readonly Member[]

  constructor(members: readonly Member[]) {
    this.members = members
  }
}

/** Symbols that have matched the same stretch of text. */
export type Matched = IdList<GrammarSymbol>

/** What symbols do to some items: those that go on, and the rules that they complete. */
interface Advance {
  items?: ItemGroup
  completed?: Matched
}

/** Unfinished items that began at one place. */
class ItemGroup extends IdList<Item> {
  readonly advances = new Map<Matched, Advance>()

  forget(): void {
    this.advances.clear()
  }
}

/** The productions that may begin at a place, given the symbols that are awaited there. */
export class Prediction {
  readonly terminals: GrammarSymbol[] = []
  readonly mayEnd: boolean
  /** By each symbol that may come next: the new items that await it. */
  readonly waiting = new Map<GrammarSymbol, Item[]>()
  /** Here `completed` holds the symbols themselves too. */
  readonly advances = new Map<Matched, Advance>()

  constructor(awaited: readonly GrammarSymbol[], end: GrammarSymbol) {
    const { waiting } = this
    for (const symbol of awaited) waiting.set(symbol, [])
    for (const symbol of waiting.keys()) {
      if (symbol.start) this.terminals.push(symbol)
      for (const first of symbol.productions?.() ?? []) {
        for (let item = first; item.symbol; item = item.next!) {
          const others = waiting.get(item.symbol)
          if (others) others.push(item)
          else waiting.set(item.symbol, [item])
          if (!item.symbol.isNullable) break
        }
      }
    }
    spend(2 * waiting.size)
    this.mayEnd = waiting.has(end)
  }

  forget(): void {
    this.advances.clear()
  }
}

interface Entry {
  items: ItemGroup
  /** Absent for the production of the whole text, which never completes. */
  origin?: EarleySet
}

/** All that can follow a text at which a terminal has just ended. */
export class EarleySet {
  readonly id: number = made++
  /** One for each origin, the oldest first. Predicted items are left to `Prediction`. */
  readonly entries: readonly Entry[]
  readonly after = new Map<Matched, EarleySet>()
  prediction: Prediction | undefined = undefined

  constructor(entries: readonly Entry[]) {
    this.entries = entries
  }

  forget(): void {
    this.after.clear()
  }
}

export class EarleyParser {
  readonly #productions: Productions
  readonly #matched = new ListTable<GrammarSymbol, Matched>((members) => new IdList(members))
  readonly #groups = new ListTable<Item, ItemGroup>((members) => new ItemGroup(members))
  readonly #terminals = new Map<GrammarSymbol, Matched>()
  readonly #predictions = new StateTable<Matched, Prediction>()
  readonly #awaited = new ListTable<ItemGroup, IdList<ItemGroup> & { prediction?: Prediction }>(
    (members) => new IdList(members),
  )
  readonly #unions = new StateTable<string, ItemGroup>()
  readonly #sets = new StateTable<number, EarleySet>()

  constructor(productions: Productions) {
    this.#productions = productions
  }

  start(first: Item): EarleySet {
    const items: Item[] = []
    arrive(first, items, [])
    return this.#setOf([{ items: this.#groups.of(items), origin: undefined }])
  }

  predictionOf(set: EarleySet): Prediction {
    if (set.prediction) return set.prediction
    const groups = this.#awaited.of(set.entries.map(({ items }) => items))
    return (set.prediction = groups.prediction ??= this.#predict(groups.members))
  }

  /** The set once a terminal that began at `set` has ended. */
  after(set: EarleySet, terminal: GrammarSymbol): EarleySet {
    let matched = this.#terminals.get(terminal)
    if (!matched) this.#terminals.set(terminal, (matched = this.#matched.of([terminal])))
    let result = set.after.get(matched)
    if (result) return result
    // Completions may reach back through any number of origins, so they get a stack of their own.
    const pending: [EarleySet, Matched][] = [[set, matched]]
    while (pending.length > 0) {
      const [from, symbols] = pending[pending.length - 1]
      if ((result = from.after.get(symbols) ?? this.#complete(from, symbols, pending))) pending.pop()
    }
    return result!
  }

  union(sets: EarleySet[]): EarleySet {
    return sets.length === 1 ? sets[0] : this.#setOf(sets.flatMap(({ entries }) => entries))
  }

  /** Undefined if it has first to know where completed rules lead in older sets, which it adds to `pending`. */
  #complete(set: EarleySet, matched: Matched, pending: [EarleySet, Matched][]): EarleySet | undefined {
    const waited = pending.length
    const predicted = this.#advancePredicted(this.predictionOf(set), matched)
    const entries: Entry[] = []
    for (const { items, origin } of set.entries) {
      const { items: advanced, completed } = this.#advance(items, predicted.completed!)
      const older = completed && origin!.after.get(completed)
      if (older) for (const entry of older.entries) entries.push(entry)
      else if (completed) pending.push([origin!, completed])
      if (advanced) entries.push({ items: advanced, origin })
    }
    spend(4 + set.entries.length + entries.length)
    if (pending.length > waited) return undefined
    if (predicted.items) entries.push({ items: predicted.items, origin: set })
    const result = this.#setOf(entries)
    reserve(48)
    set.after.set(matched, result)
    return result
  }

  #advancePredicted({ advances, waiting }: Prediction, matched: Matched): Advance {
    let advance = advances.get(matched)
    if (advance) return advance
    const items: Item[] = []
    const completed = [...matched.members]
    const seen = new Set<GrammarSymbol>()
    for (const symbol of completed) {
      if (seen.has(symbol)) continue
      seen.add(symbol)
      for (const item of waiting.get(symbol) ?? []) arrive(item.next!, items, completed)
    }
    advances.set(matched, (advance = this.#advanceOf(items, completed)))
    return advance
  }

  #advance({ advances, members }: ItemGroup, matched: Matched): Advance {
    let advance = advances.get(matched)
    if (advance) return advance
    const items: Item[] = []
    const completed: GrammarSymbol[] = []
    for (const item of members) if (matched.members.includes(item.symbol!)) arrive(item.next!, items, completed)
    spend((members.length * matched.members.length) / 50)
    advances.set(matched, (advance = this.#advanceOf(items, completed)))
    return advance
  }

  #advanceOf(items: Item[], completed: GrammarSymbol[]): Advance {
    reserve(96)
    return {
      items: items.length > 0 ? this.#groups.of(items) : undefined,
      completed: completed.length > 0 ? this.#matched.of(completed) : undefined,
    }
  }

  #predict(groups: readonly ItemGroup[]): Prediction {
    const symbols: GrammarSymbol[] = []
    for (const { members } of groups) for (const item of members) symbols.push(item.symbol!)
    const awaited = this.#matched.of(symbols)
    const known = this.#predictions.get(awaited)
    if (known) return known
    const prediction = new Prediction(awaited.members, this.#productions.end)
    return this.#predictions.add(awaited, prediction, 400 + 120 * prediction.waiting.size)
  }

  #setOf(unsorted: Entry[]): EarleySet {
    const entries: Entry[] = []
    for (const entry of sortBy(unsorted, ({ origin }) => origin?.id ?? -1)) {
      const last = entries.at(-1)
      if (!last || last.origin !== entry.origin) entries.push(entry)
      else if (last.items !== entry.items)
        entries[entries.length - 1] = { items: this.#unite(last.items, entry.items), origin: entry.origin }
    }
    const hash = entries.reduce((sum, { items, origin }) => mix(mix(sum, items.id), origin?.id ?? 0), 0)
    const known = this.#sets.get(hash)
    if (
      known?.entries.length === entries.length &&
      known.entries.every(({ items, origin }, at) => items === entries[at].items && origin === entries[at].origin)
    )
      return known
    return this.#sets.add(hash, new EarleySet(entries), 320 + 48 * entries.length)
  }

  #unite(a: ItemGroup, b: ItemGroup): ItemGroup {
    const key = `${a.id} ${b.id}`
    return this.#unions.get(key) ?? this.#unions.add(key, this.#groups.of([...a.members, ...b.members]), 96)
  }
}

/** Notes an item that the dot has reached, and those beyond any symbols that may be empty. */
function arrive(item: Item, unfinished: Item[], completed: GrammarSymbol[]): void {
  for (; item.symbol; item = item.next!) {
    unfinished.push(item)
    if (!item.symbol.isNullable) return
  }
  completed.push(item.rule)
}

class ListTable<Member extends { id: number }, List extends IdList<Member>> {
  readonly #lists = new StateTable<number, List>()
  readonly #create: (members: Member[]) => List

  constructor(create: (members: Member[]) => List) {
    this.#create = create
  }

  /** It may reorder `unsorted`. */
  of(unsorted: Member[]): List {
    spend(2 + unsorted.length)
    const members = sortBy(unsorted, ({ id }) => id).filter((member, at, all) => at === 0 || member !== all[at - 1])
    const hash = members.reduce((sum, { id }) => mix(sum, id), 0)
    const known = this.#lists.get(hash)
    if (known?.members.length === members.length && known.members.every((member, at) => member === members[at]))
      return known
    return this.#lists.add(hash, this.#create(members), 256 + 8 * members.length)
  }
}

/** A step of a hash. Where two things collide, the later takes the earlier's place in the cache. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ (value + 1), 0x9e3779b1)
  return product ^ (product >>> 15)
}

/** In place. Most lists are short, and V8's own sort takes long to start. */
function sortBy<Value>(values: Value[], keyOf: (value: Value) => number): Value[] {
  if (values.length > 40) return values.sort((a, b) => keyOf(a) - keyOf(b))
  for (let at = 1; at < values.length; at++) {
    const value = values[at]
    const key = keyOf(value)
    let place = at
    for (; place > 0 && keyOf(values[place - 1]) > key; place--) values[place] = values[place - 1]
    values[place] = value
  }
  return values
}
