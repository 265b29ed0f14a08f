import type { KeyOrder } from "../../../grammar/nodes.ts"
import type { MatchState } from "../../match-state.ts"
import { type ByteString, WordTrie } from "../../word-trie.ts"
import type { ArrayShape, NumberShape, ObjectShape, Schema, ValueShape, StringShape } from "../schema/schema.ts"
import { ArrayPlan } from "../values/array-plan.ts"
import type { Satisfiability } from "../values/satisfiability.ts"
import { ObjectPlan } from "../values/object-plan.ts"
import { ArrayStates } from "./arrays.ts"
import type { Builder } from "./builder.ts"
import { Subvalue, chain, either, END, Punctuation } from "./combinators.ts"
import { distinct } from "./distinct.ts"
import { numberLexeme, spellingsOf } from "./numbers.ts"
import { ObjectStates, EncodedKeys } from "./objects.ts"
import { stringInside } from "./strings.ts"
import type { Spacing } from "./whitespace.ts"
import { quoted, words } from "./words.ts"

/** Makes the states of a value, given what follows it. */
type Recipe = (after: MatchState) => MatchState

export class ValueBuilder implements Builder {
  readonly comparable: Builder
  private readonly recipes = new WeakMap<Schema, Recipe>()
  private readonly members = new WeakMap<Schema, MatchState[]>()

  constructor(
    private readonly satisfiability: Satisfiability,
    readonly spacing: Spacing,
    private readonly keyOrder: KeyOrder,
    private readonly isComparable = false,
  ) {
    this.comparable = isComparable ? this : new ValueBuilder(satisfiability, spacing, keyOrder, true)
  }

  value(schema: Schema, after: MatchState): MatchState {
    let recipe = this.recipes.get(schema)
    if (!recipe) {
      let ways: Recipe[] | undefined
      recipe = (tail) => either((ways ??= this.recipesOf(schema)).map((way) => way(tail)))
      this.recipes.set(schema, recipe)
    }
    return new Subvalue(schema, after, recipe)
  }

  anyMember(schema: Schema, hasNext: boolean): MatchState {
    let members = this.members.get(schema)
    if (!members) {
      const { spacing } = this
      const then = (mark: string, next: () => MatchState): MatchState =>
        spacing.gap(new Punctuation(mark, () => spacing.separator(next())))
      const rests = [spacing.gap(END), then(",", () => new Punctuation('"', () => END))]
      this.members.set(schema, (members = rests.map((rest) => then(":", () => this.value(schema, rest)))))
    }
    return members[Number(hasNext)]
  }

  private recipesOf(schema: Schema): Recipe[] {
    // All listed values share one trie, however many branches they came from.
    const listed: ByteString[][] = []
    const recipes: Recipe[] = []
    for (const shape of this.satisfiability.shapesOf(schema)) {
      const made = this.recipeOrList(shape, shape.path ?? schema.path)
      if (Array.isArray(made)) listed.push(made)
      else recipes.push(made)
    }
    if (listed.length === 0) return recipes
    const spellings = new WordTrie(listed.flat())
    return [...recipes, (after) => words(spellings, () => after, schema.path)]
  }

  private recipeOrList(shape: ValueShape, path: string): Recipe | ByteString[] {
    switch (shape.type) {
      case "number":
        return (
          shape.values?.flatMap((value) => spellingsOf(value, shape, this.isComparable)) ?? this.number(shape, path)
        )
      case "string":
        return shape.values?.map(quoted) ?? this.string(shape, path)
      case "array":
        return this.array(shape, path)
      case "object":
        return this.object(shape, path)
      default:
        return [shape.type]
    }
  }

  private number(shape: NumberShape, path: string): Recipe {
    return (after) => chain(numberLexeme(shape, this.isComparable), after, path)
  }

  private string(shape: StringShape, path: string): Recipe {
    const { language, excluded } = shape
    const everyEscape = !language && excluded.length === 0 && !this.isComparable

    if (excluded.length === 0)
      return (after) => new Punctuation('"', () => chain(stringInside(shape, everyEscape), after, path), path)
    const used = new WordTrie(excluded.map(quoted))
    return (after) => distinct(new Punctuation('"', () => stringInside(shape, false)), used, () => after, { path })!
  }

  private array(shape: ArrayShape, path: string): Recipe {
    let plan: ArrayPlan | undefined
    return (after) =>
      new Punctuation(
        "[",
        () => new ArrayStates((plan ??= new ArrayPlan(shape, this.satisfiability)), after, this).inside(),
        path,
      )
  }

  private object(shape: ObjectShape, path: string): Recipe {
    let keys: EncodedKeys | undefined
    return (after) =>
      new Punctuation(
        "{",
        () =>
          new ObjectStates(
            (keys ??= new EncodedKeys(new ObjectPlan(shape, this.satisfiability, this.keyOrder))),
            after,
            this,
          ).inside(),
        path,
      )
  }
}
