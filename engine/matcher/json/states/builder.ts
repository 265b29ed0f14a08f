import type { MatchState } from "../../match-state.ts"
import type { Schema } from "../schema/schema.ts"
import type { Spacing } from "./whitespace.ts"

/** What an object or array needs in order to build the values inside it. */
export interface Builder {
  readonly spacing: Spacing
  /** A value of a satisfiable schema, then `after`. */
  value(schema: Schema, after: MatchState): MatchState
  /** For masks: what follows any key with a value of this schema, up to the next key's opening quote if `hasNext`. */
  anyMember(schema: Schema, hasNext: boolean): MatchState
  /** The builder for unique items, whose strings and numbers have spellings that can be listed. */
  readonly comparable: Builder
}
