// The whitespace that a tokenizer adds or removes next to control tokens.
import type { Marker } from "../tokenizer.ts"
import { stepsOf, type AddedToken, type TokenizerFile } from "./files.ts"

export class TokenSpacing {
  readonly #added: Map<number, AddedToken>
  /** The normalizer puts a space before every run of text, as Llama 2's does. */
  readonly #prepends: boolean
  /** The pre-tokenizer puts one before text that has none: before every run, or only at the very start. */
  readonly #scheme: string

  constructor(file: TokenizerFile, added: readonly AddedToken[]) {
    this.#added = new Map(added.map((token) => [token.id, token]))
    this.#prepends = stepsOf(file.normalizer).some(({ type, prepend }) => type === "Prepend" && prepend === "▁")
    const step = stepsOf(file.pre_tokenizer).find(({ type }) => type === "Metaspace" || type === "ByteLevel")
    const isOn = step?.add_prefix_space ?? step?.type === "Metaspace"
    this.#scheme = step?.prepend_scheme ?? (isOn ? "always" : "never")
  }

  /** Whether `text` gets a prefix space after the control token `previous`, or with none at the very start. */
  addsSpace(text: string, previous?: number): boolean {
    // A normalized token is found after the normalizer has run, so the text after it is no new run.
    if (this.#prepends) return previous === undefined || !this.#added.get(previous)?.normalized
    return !text.startsWith(" ") && (this.#scheme === "always" || (this.#scheme === "first" && previous === undefined))
  }

  /** The marker as the model reads it, after `lstrip`, `rstrip` and prefix spaces. */
  apply(marker: Marker, isAtStart: boolean): Marker {
    return marker.flatMap((part, index): Marker => {
      if (typeof part === "number") return [part]
      const [previous, next] = [marker[index - 1], marker[index + 1]] as (number | undefined)[]
      let text = part
      if (previous !== undefined && this.#added.get(previous)?.rstrip) text = text.trimStart()
      if (next !== undefined && this.#added.get(next)?.lstrip) text = text.trimEnd()
      if (text === "") return []
      return [(index > 0 || isAtStart) && this.addsSpace(text, previous) ? ` ${text}` : text]
    })
  }
}
