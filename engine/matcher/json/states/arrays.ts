import type { MatchState } from "../../match-state.ts"
import { parseJson } from "../parse.ts"
import { type ArrayCursor, type ArrayPlan, type ItemStep, keyOf } from "../values/array-plan.ts"
import type { Builder } from "./builder.ts"
import { Deferred, either, END, Punctuation } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { twinOf } from "./twins.ts"
import { type Spelling, unspell } from "./words.ts"

/** What follows an array's opening bracket, then `after`. */
export function arrayInside(plan: ArrayPlan, after: MatchState, builder: Builder): MatchState {
  const { spacing } = builder
  const { path, unique } = plan.shape
  const close = new Punctuation("]", () => after, path)
  const comma = (item: MatchState): MatchState => new Punctuation(",", () => spacing.separator(item), path)
  const rests = new Map<string, MatchState>()
  return choice(plan.start!, null, (item) => item)

  /** The closing bracket or an item, whichever may come. `taken` matches the items so far, if they must differ. */
  function choice(
    cursor: ArrayCursor,
    taken: MatchState | null,
    introduce: (item: MatchState) => MatchState,
  ): MatchState {
    const items = plan.steps(cursor).flatMap((step) => (unique ? uniqueItem(step, taken) : item(step)) ?? [])
    const ways = items.length > 0 ? [introduce(either(items))] : []
    return spacing.gap(either(plan.canClose(cursor) ? [...ways, close] : ways))
  }

  function item({ schema, cursor }: ItemStep): MatchState {
    const key = keyOf(cursor)
    if (!rests.has(key)) rests.set(key, new Deferred(() => choice(cursor, null, comma)))
    return builder.value(schema, rests.get(key)!)
  }

  function uniqueItem({ schema, cursor }: ItemStep, taken: MatchState | null): MatchState | null {
    const afterItem = (text: Spelling): MatchState =>
      new Deferred(() => {
        const twin = twinOf(parseJson(unspell(text)), END, spacing)
        return choice(cursor, taken ? either([taken, twin]) : twin, comma)
      })
    return distinct(builder.comparable.value(schema, END), taken, { after: afterItem, path })
  }
}
