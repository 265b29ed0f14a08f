import type { MatchState } from "../../match-state.ts"
import { isEmpty } from "../../regex/index.ts"
import { isEndless } from "../schema/language.ts"
import type { MemberStep, NamedKey, ObjectCursor, ObjectPlan } from "../values/object-plan.ts"
import type { Builder } from "./builder.ts"
import { Deferred, either, END, Punctuation } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { stringInside } from "./strings.ts"
import { quoted, type Spelling, unquoted, words } from "./words.ts"

/** A plan's named keys as they are written. */
export class SpelledKeys {
  readonly spellings = new Map<NamedKey, Spelling>()
  readonly keys = new Map<Spelling, NamedKey>()
  /** Matches every name in the schema, which no extra key may have. */
  readonly used: MatchState

  constructor(readonly plan: ObjectPlan) {
    const all = new Map([...plan.shape.properties.keys()].map((key) => [key, quoted(key)]))
    for (const named of [...plan.declared, ...plan.loose]) {
      this.spellings.set(named, all.get(named.key)!)
      this.keys.set(all.get(named.key)!, named)
    }
    this.used = words([...all.values()], () => END)
  }
}

/** The states of one object, which `after` follows. */
export class ObjectStates {
  private readonly plan: ObjectPlan
  private readonly path: string | undefined
  private readonly close: MatchState
  private readonly rests = new Map<string, MatchState>()

  constructor(
    private readonly spelled: SpelledKeys,
    after: MatchState,
    private readonly builder: Builder,
  ) {
    this.plan = spelled.plan
    this.path = this.plan.shape.path
    this.close = new Punctuation("}", () => after, this.path)
  }

  /** What follows the opening brace. */
  inside(): MatchState {
    return this.choice(this.plan.start!, true)
  }

  /** The closing brace or a member, whichever may come. */
  private choice(cursor: ObjectCursor, isFirst: boolean): MatchState {
    const { plan } = this
    const { spacing } = this.builder
    const ways = plan.canClose(cursor) ? [this.close] : []
    if (plan.canGrow(cursor)) {
      ways.push(isFirst ? this.key(cursor) : new Punctuation(",", () => spacing.separator(this.key(cursor)), this.path))
    }
    return spacing.gap(either(ways))
  }

  private key(cursor: ObjectCursor): MatchState {
    return either([this.namedKey(cursor), this.extraKey(cursor)].filter((key) => key !== null))
  }

  private namedKey(cursor: ObjectCursor): MatchState | null {
    const { plan, spelled } = this
    const spellings = plan.namedKeys(cursor).map((named) => spelled.spellings.get(named)!)
    if (spellings.length === 0) return null
    return words(spellings, (key) => this.afterKey(() => [plan.afterNamed(cursor, spelled.keys.get(key)!)]), this.path)
  }

  private extraKey(cursor: ObjectCursor): MatchState | null {
    const { plan, path, spelled } = this
    const language = plan.extraKeys(cursor)
    if (isEmpty(language)) return null
    const used =
      cursor.taken.length > 0 ? either([spelled.used, words(cursor.taken.map(quoted), () => END)]) : spelled.used
    const isFree = isEndless(language)
    const anonymous = isFree ? plan.afterAnyExtra(cursor) : undefined
    return distinct(
      new Punctuation('"', () => stringInside({ language, min: 0, max: Infinity }, false)),
      used,
      (key) => this.afterKey(() => plan.afterExtra(cursor, JSON.parse(unquoted(key)) as string)),
      { path, isFreeKey: isFree, afterAnyKey: anonymous && this.afterKey(() => [anonymous]) },
    )
  }

  private afterKey(steps: () => MemberStep[]): MatchState {
    const { spacing } = this.builder
    return spacing.gap(new Punctuation(":", () => spacing.separator(this.value(steps())), this.path))
  }

  private value(steps: MemberStep[]): MatchState {
    return either(steps.map(({ schema, cursor }) => this.builder.value(schema, this.afterMember(cursor))))
  }

  private afterMember(cursor: ObjectCursor): MatchState {
    const key = cursor.taken.length === 0 ? `${cursor.position} ${cursor.count}` : undefined
    const rest = (key && this.rests.get(key)) || new Deferred(() => this.choice(cursor, false))
    if (key) this.rests.set(key, rest)
    return rest
  }
}
