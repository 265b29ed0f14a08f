import type { MatchState } from "../../match-state.ts"
import { isEmpty, type Term } from "../../regex/index.ts"
import { type ByteString, unspell, WordTrie } from "../../word-trie.ts"
import { isEndless } from "../schema/language.ts"
import type { NamedKey, ObjectCursor, ObjectPlan } from "../values/object-plan.ts"
import type { Builder } from "./builder.ts"
import { either, Punctuation, Rest } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { stringInside } from "./strings.ts"
import { quoted, words } from "./words.ts"

/** What a cursor only counts. Each member changes these by one word, so a long object costs no more per key. */
interface KeySets {
  /** The loose keys that have not come yet, and those of them that are required. */
  loose: WordTrie | null
  required: WordTrie | null
  /** The names that no extra key may have: those in the schema, and the extra keys so far. */
  used: WordTrie
}

/** A plan's named keys as they are written. */
export class EncodedKeys {
  readonly keys = new Map<ByteString, NamedKey>()
  readonly start: KeySets
  private readonly spellings: Map<string, ByteString>
  private readonly declared = new Map<string, WordTrie | null>()

  constructor(readonly plan: ObjectPlan) {
    this.spellings = new Map([...plan.shape.properties.keys()].map((key) => [key, quoted(key)]))
    for (const named of [...plan.declared, ...plan.loose]) this.keys.set(this.spellings.get(named.key)!, named)
    this.start = {
      loose: this.trieOf(plan.loose),
      required: this.trieOf(plan.loose.filter(({ required }) => required)),
      used: new WordTrie([...this.spellings.values()]),
    }
  }

  /** The declared keys that may come next. */
  declaredAt(cursor: ObjectCursor): WordTrie | null {
    const key = keyOf(cursor)
    if (!this.declared.has(key)) this.declared.set(key, this.trieOf(this.plan.declaredKeys(cursor)))
    return this.declared.get(key)!
  }

  private trieOf(keys: NamedKey[]): WordTrie | null {
    return keys.length > 0 ? new WordTrie(keys.map(({ key }) => this.spellings.get(key)!)) : null
  }
}

/** The states of one object, which `after` follows. */
export class ObjectStates {
  private readonly plan: ObjectPlan
  private readonly path: string | undefined
  private readonly close: MatchState
  private readonly rests = new Map<string, MatchState>()

  constructor(
    private readonly spelled: EncodedKeys,
    after: MatchState,
    private readonly builder: Builder,
  ) {
    this.plan = spelled.plan
    this.path = this.plan.shape.path
    this.close = new Punctuation("}", () => after, this.path)
  }

  /** What follows the opening brace. */
  inside(): MatchState {
    return this.rest(this.plan.start!, () => this.spelled.start, true)
  }

  private rest(cursor: ObjectCursor, sets: () => KeySets, isFirst = false): MatchState {
    return new Rest(
      (shortest) => (shortest ? this.shortestChoice(cursor, sets(), isFirst) : this.choice(cursor, sets(), isFirst)),
      () => `${this.close.id} ${keyOf(cursor)}`,
    )
  }

  /** The closing brace or a member, whichever may come. */
  private choice(cursor: ObjectCursor, sets: KeySets, isFirst: boolean): MatchState {
    const ways = this.plan.canClose(cursor) ? [this.close] : []
    if (this.plan.canGrow(cursor)) ways.push(this.comma(() => this.key(cursor, sets), isFirst))
    return this.builder.spacing.gap(either(ways))
  }

  /** Members that have to come take as much room in any order, so the next of them will do. */
  private shortestChoice(cursor: ObjectCursor, sets: KeySets, isFirst: boolean): MatchState {
    const { plan } = this
    if (plan.canClose(cursor)) return this.close
    if (plan.needsOptionalMembers(cursor)) return this.choice(cursor, sets, isFirst)
    const declared = plan.declaredKeys(cursor).findLast(({ required }) => required)
    const key = declared ? quoted(declared.key) : sets.required?.words().next().value
    const member = key
      ? this.namedKey(new WordTrie([key]), cursor, sets)
      : this.extraKey(plan.witnessKeys(cursor), cursor, sets)
    return this.comma(() => member!, isFirst)
  }

  private comma(key: () => MatchState, isFirst: boolean): MatchState {
    return isFirst ? key() : new Punctuation(",", () => this.builder.spacing.separator(key()), this.path)
  }

  private key(cursor: ObjectCursor, sets: KeySets): MatchState {
    const loose = this.plan.looseKeys(cursor)
    const keys = [
      this.namedKey(this.spelled.declaredAt(cursor), cursor, sets),
      this.namedKey(loose === "none" ? null : loose === "required" ? sets.required : sets.loose, cursor, sets),
      this.extraKey(this.plan.extraKeys(cursor), cursor, sets),
    ]
    return either(keys.filter((key) => key !== null))
  }

  private namedKey(keys: WordTrie | null, cursor: ObjectCursor, sets: KeySets): MatchState | null {
    const afterName = (key: ByteString): MatchState => {
      const named = this.spelled.keys.get(key)!
      const { schema, cursor: next } = this.plan.afterNamed(cursor, named)
      if (named.index !== undefined) return this.builder.value(schema, this.afterDeclared(next, sets))
      const required = (): WordTrie | null => (named.required ? sets.required!.without(key) : sets.required)
      const rest = this.rest(next, () => ({ loose: sets.loose!.without(key), required: required(), used: sets.used }))
      return this.builder.value(schema, rest)
    }
    return keys && words(keys, (key) => this.colon(() => afterName(key)), this.path)
  }

  private extraKey(language: Term, cursor: ObjectCursor, sets: KeySets): MatchState | null {
    const { plan, path } = this
    if (isEmpty(language)) return null
    const afterName = (key: ByteString): MatchState => {
      const next = (): KeySets => ({ ...sets, used: sets.used.with(key) })
      const steps = plan.afterExtra(cursor, JSON.parse(unspell(key)) as string)
      return either(steps.map((step) => this.builder.value(step.schema, this.rest(step.cursor, next))))
    }
    const afterAnyKey = (): MatchState | undefined => {
      const schema = plan.anyExtraValue(cursor)
      return schema && this.builder.anyMember(schema, plan.canGrowAfterExtra(cursor))
    }
    return distinct(
      new Punctuation('"', () => stringInside({ language, min: 0, max: Infinity }, false)),
      sets.used,
      (key) => this.colon(() => afterName(key)),
      { path, isFreeKey: isEndless(language), afterAnyKey },
    )
  }

  private colon(value: () => MatchState): MatchState {
    const { spacing } = this.builder
    return spacing.gap(new Punctuation(":", () => spacing.separator(value()), this.path))
  }

  /** The ways that have taken only declared keys meet again. */
  private afterDeclared(cursor: ObjectCursor, sets: KeySets): MatchState {
    if (sets !== this.spelled.start) return this.rest(cursor, () => sets)
    const key = keyOf(cursor)
    let rest = this.rests.get(key)
    if (!rest) this.rests.set(key, (rest = this.rest(cursor, () => sets)))
    return rest
  }
}

function keyOf({ position, count, loose, required, extra, pending }: ObjectCursor): string {
  return `${position} ${count} ${loose} ${required} ${extra} ${pending.length}`
}
