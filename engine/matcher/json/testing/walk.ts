import { hasByte, listBytes } from "../../byte-set.ts"
import type { MatchState } from "../../match-state.ts"

const bytesOf = (text: string) => [...new TextEncoder().encode(text)]
const INTERESTING = bytesOf('{}[]",:ab0123.-e\\ é')
const CLOSING = bytesOf('"}]')
const SHORT = bytesOf(',ab0123456789tfn"-.{[é@')

/** Wanders for `length` bytes, then heads for the end. Throws at a dead end, or if it finds no end. */
export function randomText(start: MatchState, seed: number, length = 40): { text: string; states: MatchState[] } {
  const below = (end: number) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * end)
  const bytes: number[] = []
  const states = [start]
  const text = () => new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(bytes))
  for (let state = start; ; states.push((state = state.next(bytes.at(-1)!)!))) {
    const allowed = state.nextBytes()
    const all = listBytes(allowed)
    const isLate = bytes.length >= length
    if (state.accepts && (all.length === 0 || isLate || below(4) === 0)) return { text: text(), states }
    if (all.length === 0) throw new Error(`A dead end after ${text()}`)
    if (bytes.length > 100_000) throw new Error(`No end to ${text().slice(0, 300)}`)
    const preferences = isLate ? [CLOSING, SHORT] : [INTERESTING]
    const preferred = preferences.map((list) => list.filter((byte) => hasByte(allowed, byte)))
    const choices = preferred.find((list) => list.length > 0 && below(list === CLOSING ? 2 : 8) > 0) ?? all
    bytes.push(choices[below(choices.length)])
  }
}
