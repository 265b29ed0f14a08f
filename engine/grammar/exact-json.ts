// JSON in which a whole number keeps its digits. One that a double would round is a BigInt.
import { childrenOf, type GrammarNode } from "./nodes.ts"

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

/** As `JSON.parse`, but a whole number is a BigInt if as a double it would print with other digits. */
export function parseExact(text: string): unknown {
  const value: unknown = JSON.parse(text)
  if (!/\d{16}/.test(text)) return value
  // A second parse, with those numbers in quotes, has their digits in the same places.
  const quoted = text.replaceAll(STRING_OR_NUMBER, (token) => (isRounded(token) ? `"${token}"` : token))
  const root = { value }
  const pending = [[root, { value: JSON.parse(quoted) as unknown }]] as Record<string, unknown>[][]
  for (const [rounded, exact] of pending) {
    for (const [key, item] of Object.entries(rounded)) {
      const twin = exact[key]
      if (typeof item === "number" && typeof twin === "string") rounded[key] = BigInt(twin)
      else if (typeof item === "object" && item !== null) pending.push([item, twin] as Record<string, unknown>[])
    }
  }
  return root.value
}

/** As `JSON.stringify`, but a BigInt is written as a number. */
export function stringifyExact(value: unknown, replace = (_key: string, item: unknown): unknown => item): string {
  const mark = `bigint${Math.random()}:`
  const text = JSON.stringify(value, (key, given: unknown) => {
    const item = replace(key, given)
    return typeof item === "bigint" ? mark + item : item
  })
  return text?.replaceAll(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1")
}

/** The value of the JSON that `grammar` captured under `name`. Throws if the text is not JSON. */
export function parseCaptured(text: string, name: string | undefined, grammar: GrammarNode): unknown {
  const wantsDoubles = (node: GrammarNode): boolean =>
    node.kind === "json" ? node.name === name && node.doubles === true : childrenOf(node).some(wantsDoubles)
  return /\d{16}/.test(text) && !wantsDoubles(grammar) ? parseExact(text) : JSON.parse(text)
}

function isRounded(token: string): boolean {
  if (!/^-?\d{16,}$/.test(token)) return false
  const double = Number(token)
  const digitsOf = (number: string): string => number.replace(/e.*/, "").replace(".", "").replace(/0+$/, "")
  return !Number.isFinite(double) || digitsOf(double.toExponential()) !== digitsOf(token)
}
