import { GrammarCursor } from "./grammar-cursor.ts"

export { splitOpening } from "./grammar-cursor.ts"

/** `GrammarCursor` under the names that engine/remote uses. */
export class Reading extends GrammarCursor {
  readonly draw = this.consumeToken.bind(this)
}
