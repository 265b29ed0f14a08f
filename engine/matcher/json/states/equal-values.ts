import type { MatchState } from "../../match-state.ts"
import { utf8State, wholeMatch } from "../../regex/index.ts"
import { Decimal } from "../decimal.ts"
import type { Json } from "../parse.ts"
import { chain, Deferred, either, Punctuation } from "./combinators.ts"
import type { Spacing } from "./whitespace.ts"
import { quoted, words } from "./words.ts"

/** Every way in which a unique item may write `value`: with any spacing, order of keys and trailing zeros. */
export function equalValues(value: Json, after: MatchState, spacing: Spacing): MatchState {
  if (typeof value === "string") return words([quoted(value)], () => after)
  if (value instanceof Decimal) {
    const zeros = wholeMatch({ source: value.places > 0 ? "0*" : "(\\.0+)?", flags: "" })
    return words([String(value)], () => chain(utf8State(zeros), after))
  }
  if (value === null || typeof value === "boolean") return words([String(value)], () => after)

  const [open, close] = Array.isArray(value) ? "[]" : "{}"
  const rest = <Part>(parts: Part[], next: (parts: Part[]) => MatchState, isFirst = false): MatchState =>
    new Deferred(() => {
      if (parts.length === 0) return spacing.gap(new Punctuation(close, () => after))
      return spacing.gap(isFirst ? next(parts) : new Punctuation(",", () => spacing.separator(next(parts))))
    })
  const item = (items: Json[]): MatchState => equalValues(items[0], rest(items.slice(1), item), spacing)
  const member = (members: [string, Json][]): MatchState =>
    either(
      members.map(([key, inner], index) => {
        const afterColon = (): MatchState =>
          spacing.separator(equalValues(inner, rest(members.toSpliced(index, 1), member), spacing))
        return words([quoted(key)], () => spacing.gap(new Punctuation(":", afterColon)))
      }),
    )
  return new Punctuation(open, () => (Array.isArray(value) ? rest(value, item, true) : rest([...value], member, true)))
}
