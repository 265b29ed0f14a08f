import type { MatchState } from "../../match-state.ts"
import { isEmpty } from "../../regex/index.ts"
import type { MemberStep, ObjectCursor, ObjectPlan } from "../values/object-plan.ts"
import type { Builder } from "./builder.ts"
import { Deferred, either, END, Punctuation } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { isEndless, stringInside } from "./strings.ts"
import { spell, type Spelling, unspell, words } from "./words.ts"

/** The spellings of each plan's named keys, as a twin that no extra key may match. */
const namedTwins = new WeakMap<ObjectPlan, MatchState>()

/** What follows an object's opening brace, then `after`. */
export function objectInside(plan: ObjectPlan, after: MatchState, builder: Builder): MatchState {
  const { spacing } = builder
  const { path, properties } = plan.shape
  const close = new Punctuation("}", () => after, path)
  const rests = new Map<string, MatchState>()
  return choice(plan.start!, (key) => key)

  /** The closing brace or a member, whichever may come. */
  function choice(cursor: ObjectCursor, introduce: (key: MatchState) => MatchState): MatchState {
    const keys = [namedKey(cursor), extraKey(cursor)].filter((key) => key !== null)
    const ways = keys.length > 0 ? [introduce(either(keys))] : []
    return spacing.gap(either(plan.canClose(cursor) ? [...ways, close] : ways))
  }

  function namedKey(cursor: ObjectCursor): MatchState | null {
    const keys = new Map(plan.namedKeys(cursor).map((named) => [spell(named.key), named]))
    if (keys.size === 0) return null
    return words([...keys.keys()], (spelling) => afterKey(() => [plan.afterNamed(cursor, keys.get(spelling)!)]), path)
  }

  function extraKey(cursor: ObjectCursor): MatchState | null {
    const language = plan.extraKeys(cursor)
    if (isEmpty(language)) return null
    if (!namedTwins.has(plan)) namedTwins.set(plan, twinOf([...properties.keys()]))
    const twin = cursor.taken.length > 0 ? either([namedTwins.get(plan)!, twinOf(cursor.taken)]) : namedTwins.get(plan)!
    const steps = (key: Spelling): MemberStep[] => plan.afterExtra(cursor, JSON.parse(unspell(key)) as string)
    const quoted = new Punctuation('"', () => stringInside(language, false))
    const keyGap = isEndless(language) ? spacing.gap(END) : undefined
    return distinct(quoted, twin, { after: (key) => afterKey(() => steps(key)), path, keyGap })
  }

  function afterKey(steps: () => MemberStep[]): MatchState {
    const value = (): MatchState =>
      either(steps().map(({ schema, cursor }) => builder.value(schema, afterMember(cursor))))
    return spacing.gap(new Punctuation(":", () => spacing.separator(value()), path))
  }

  function afterMember(cursor: ObjectCursor): MatchState {
    const make = (): MatchState =>
      new Deferred(() => choice(cursor, (key) => new Punctuation(",", () => spacing.separator(key), path)))
    if (cursor.taken.length > 0) return make()
    const key = `${cursor.position} ${cursor.count}`
    if (!rests.has(key)) rests.set(key, make())
    return rests.get(key)!
  }
}

function twinOf(keys: string[]): MatchState {
  return words(keys.map(spell), () => END)
}
