import type { MatchState } from "../../match-state.ts"
import { type ByteString, unspell } from "../../word-trie.ts"
import { parseJson } from "../parse.ts"
import type { Schema } from "../schema/schema.ts"
import { type ArrayCursor, type ArrayPlan, type ItemStep, keyOf } from "../values/array-plan.ts"
import type { Builder } from "./builder.ts"
import { Deferred, either, END, Punctuation, Rest } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { equalValues } from "./equal-values.ts"

/** The items so far, where they must differ. */
interface Taken {
  used: Deferred
  count: number
}

/** The states of one array, which `after` follows. */
export class ArrayStates {
  private readonly close: MatchState
  private readonly rests = new Map<string, MatchState>()

  constructor(
    private readonly plan: ArrayPlan,
    after: MatchState,
    private readonly builder: Builder,
  ) {
    this.close = new Punctuation("]", () => after, plan.shape.path)
  }

  /** What follows the opening bracket. */
  inside(): MatchState {
    return this.rest(this.plan.start!, () => null, true)
  }

  private rest(cursor: ArrayCursor, taken: () => Taken | null, isFirst = false): MatchState {
    return new Rest(
      (shortest) => (shortest && this.plan.canClose(cursor) ? this.close : this.choice(cursor, taken(), isFirst)),
      () => `${this.close.id} ${isFirst} ${keyOf(cursor)}`,
    )
  }

  /** The closing bracket or an item, whichever may come. */
  private choice(cursor: ArrayCursor, taken: Taken | null, isFirst: boolean): MatchState {
    const { plan } = this
    const { spacing } = this.builder
    const { path, unique } = plan.shape
    const items = plan.steps(cursor).flatMap((step) => (unique ? this.uniqueItem(step, taken) : this.item(step)) ?? [])
    const ways = plan.canClose(cursor) ? [this.close] : []
    if (items.length > 0)
      ways.push(isFirst ? either(items) : new Punctuation(",", () => spacing.separator(either(items)), path))
    return spacing.gap(either(ways))
  }

  private item({ schema, cursor }: ItemStep): MatchState {
    const key = keyOf(cursor)
    if (!this.rests.has(key))
      this.rests.set(
        key,
        this.rest(cursor, () => null),
      )
    return this.builder.value(schema, this.rests.get(key)!)
  }

  private uniqueItem({ schema, cursor }: ItemStep, taken: Taken | null): MatchState | null {
    // A mask tries many ends for the item before, and must not pay for a new automaton at each.
    return this.plan.hasSpareValue(schema, taken?.count ?? 0)
      ? new Deferred(() => this.distinctItem(schema, cursor, taken)!)
      : this.distinctItem(schema, cursor, taken)
  }

  private distinctItem(schema: Schema, cursor: ArrayCursor, taken: Taken | null): MatchState | null {
    return distinct(
      this.builder.comparable.value(schema, END),
      taken?.used.state ?? null,
      (item) => this.rest(cursor, () => this.adding(item, taken)),
      { path: this.plan.shape.path },
    )
  }

  private adding(item: ByteString, taken: Taken | null): Taken {
    const used = new Deferred(() => {
      const added = equalValues(parseJson(unspell(item)), END, this.builder.spacing)
      return taken ? either([taken.used.state, added]) : added
    })
    return { used, count: (taken?.count ?? 0) + 1 }
  }
}
