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
  readonly unions = new Map<ItemGroup, ItemGroup>()

  forget(): void {
    this.advances.clear()
    this.unions.clear()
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

interface EarleyEntry {
  items: ItemGroup
  /** Absent for the production of the whole text, which never completes. */
  origin?: EarleySet
}

/** All that can follow a text at which a terminal has just ended. */
export class EarleySet {
  readonly id: number = made++
  /** One for each origin, the oldest first. Predicted items are left to `Prediction`. */
  readonly entries: readonly EarleyEntry[]
  /** It is not interned, nor is any set that has it as an origin. */
  readonly isScratch: boolean
  prediction: Prediction | undefined = undefined
  /** Symbols, each followed by the set that they lead to. Most sets have one or two, for which a Map is too heavy. */
  #edges: (Matched | EarleySet)[] = []

  constructor(entries: readonly EarleyEntry[], isScratch: boolean) {
    this.entries = entries
    this.isScratch = isScratch
  }

  after(matched: Matched): EarleySet | undefined {
    const at = this.#edges.indexOf(matched)
    return at < 0 ? undefined : (this.#edges[at + 1] as EarleySet)
  }

  remember(matched: Matched, set: EarleySet): void {
    if (!this.isScratch) reserve(24)
    this.#edges.push(matched, set)
  }

  forget(): void {
    this.#edges = []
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
    let result = set.after(matched)
    if (result) return result
    // Completions may reach back through any number of origins, so they get a stack of their own.
    const pending: [EarleySet, Matched][] = [[set, matched]]
    while (pending.length > 0) {
      const [from, symbols] = pending[pending.length - 1]
      if ((result = from.after(symbols) ?? this.#complete(from, symbols, pending))) pending.pop()
    }
    return result!
  }

  union(sets: EarleySet[]): EarleySet {
    return sets.length === 1 ? sets[0] : this.#setOf(entriesOf(sets))
  }

  /** As `union`, for a place that is only looked at, and whose sets would crowd the cache. */
  scratchUnion(sets: EarleySet[]): EarleySet {
    return sets.length === 1 && sets[0].isScratch ? sets[0] : new EarleySet(this.#merged(entriesOf(sets)), true)
  }

  /** Undefined if it has first to know where completed rules lead in older sets, which it adds to `pending`. */
  #complete(set: EarleySet, matched: Matched, pending: [EarleySet, Matched][]): EarleySet | undefined {
    const waited = pending.length
    const predicted = this.#advancePredicted(this.predictionOf(set), matched)
    const entries: EarleyEntry[] = []
    for (const { items, origin } of set.entries) {
      const { items: advanced, completed } = this.#advance(items, predicted.completed!)
      const older = completed && origin!.after(completed)
      if (older) for (const entry of older.entries) entries.push(entry)
      else if (completed) pending.push([origin!, completed])
      if (advanced) entries.push({ items: advanced, origin })
    }
    spend(4 + set.entries.length + entries.length)
    if (pending.length > waited) return undefined
    if (predicted.items) entries.push({ items: predicted.items, origin: set })
    const result = this.#setOf(entries)
    set.remember(matched, result)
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

  #setOf(unsorted: EarleyEntry[]): EarleySet {
    const entries = this.#merged(unsorted)
    let hash = 0
    for (const { items, origin } of entries) {
      if (origin?.isScratch) return new EarleySet(entries, true)
      hash = mix(mix(hash, items.id), origin?.id ?? 0)
    }
    const known = this.#sets.get(hash)
    const isAlike = known?.entries.length === entries.length
    if (
      isAlike &&
      known.entries.every(({ items, origin }, at) => items === entries[at].items && origin === entries[at].origin)
    )
      return known
    return this.#sets.add(hash, new EarleySet(entries, false), 200 + 24 * entries.length)
  }

  /** In place: one entry for each origin, in order. */
  #merged(entries: EarleyEntry[]): EarleyEntry[] {
    sortBy(entries, originId)
    let kept = 1
    for (let at = 1; at < entries.length; at++) {
      const { items, origin } = entries[kept - 1]
      if (entries[at].origin !== origin) entries[kept++] = entries[at]
      else if (entries[at].items !== items) entries[kept - 1] = { items: this.#unite(items, entries[at].items), origin }
    }
    if (kept < entries.length) entries.length = kept
    return entries
  }

  #unite(a: ItemGroup, b: ItemGroup): ItemGroup {
    let union = a.unions.get(b)
    if (!union) {
      reserve(48)
      a.unions.set(b, (union = this.#groups.of([...a.members, ...b.members])))
    }
    return union
  }
}

const idOf = ({ id }: { id: number }): number => id
const originId = ({ origin }: EarleyEntry): number => origin?.id ?? -1

function entriesOf(sets: EarleySet[]): EarleyEntry[] {
  const entries: EarleyEntry[] = []
  for (const set of sets) for (const entry of set.entries) entries.push(entry)
  return entries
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

  /** It takes over `members`, which may be in any order and hold repeats. */
  of(members: Member[]): List {
    spend(2 + members.length)
    let kept = 0
    let hash = 0
    for (const member of sortBy(members, idOf)) {
      if (kept > 0 && member === members[kept - 1]) continue
      members[kept++] = member
      hash = mix(hash, member.id)
    }
    if (kept < members.length) members.length = kept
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
