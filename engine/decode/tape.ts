import type { InputSymbol } from "./symbols.ts"
import { TokenBuffer, type BufferedToken } from "./token-buffer.ts"

/** `TokenBuffer` under the names that engine/remote uses. */
export class Tape extends TokenBuffer {
  readonly letters: InputSymbol[] = this.symbols
  readonly pieces: BufferedToken[] = this.tokens
  readonly spell = this.tokenize.bind(this)
  readonly unspell = this.untokenize.bind(this)
}
