import { addByte, noBytes, type ByteSet } from "../byte-set.ts"
import { MatchState } from "../match-state.ts"

const encoder = new TextEncoder()

/** Matches any one of `texts`, of which there is at least one. */
export function literalsState(texts: readonly string[]): MatchState {
  return new LiteralsState(
    texts.map((text) => encoder.encode(text)),
    0,
  )
}

/** A node of a trie that is built as it is walked: the texts that share their first `depth` bytes. */
class LiteralsState extends MatchState {
  readonly accepts: boolean
  readonly #texts: Uint8Array[]
  readonly #depth: number
  #bytes?: number[]
  #children: MatchState[] = []

  constructor(texts: Uint8Array[], depth: number) {
    super()
    this.#texts = texts
    this.#depth = depth
    this.accepts = texts.some((text) => text.length === depth)
  }

  next(byte: number): MatchState | null {
    const index = (this.#bytes ?? this.#branch()).indexOf(byte)
    return index < 0 ? null : this.#children[index]
  }

  nextBytes(): ByteSet {
    return (this.#bytes ?? this.#branch()).reduce(addByte, noBytes())
  }

  #branch(): number[] {
    const bytes: number[] = []
    const groups: Uint8Array[][] = []
    for (const text of this.#texts) {
      if (text.length === this.#depth) continue
      const index = bytes.indexOf(text[this.#depth])
      if (index >= 0) groups[index].push(text)
      else groups[bytes.push(text[this.#depth]) - 1] = [text]
    }
    this.#children = groups.map((texts) => new LiteralsState(texts, this.#depth + 1))
    return (this.#bytes = bytes)
  }
}

/**
 * One automaton prefers its longest match, but a `select` prefers its earlier option. This sorts options into as few
 * groups as keep the two in step: an option goes into a later group than any earlier option that starts it.
 */
export function groupByPriority(options: readonly string[]): string[][] {
  const texts = [...new Set(options)]
  const prefixOf = new Map<string, string | undefined>()
  let previous: string | undefined
  for (const text of texts.toSorted()) {
    while (previous !== undefined && !text.startsWith(previous)) previous = prefixOf.get(previous)
    prefixOf.set(text, previous)
    previous = text
  }

  const groups: string[][] = []
  const groupOf = new Map<string, number>()
  const earliestGroup = new Map<string, number>()
  for (const text of texts) {
    const prefixes: string[] = []
    for (let prefix = prefixOf.get(text); prefix !== undefined; prefix = prefixOf.get(prefix)) prefixes.push(prefix)
    let group = earliestGroup.get(text) ?? 0
    for (const prefix of prefixes) group = Math.max(group, (groupOf.get(prefix) ?? -1) + 1)
    for (const prefix of prefixes) earliestGroup.set(prefix, Math.max(group, earliestGroup.get(prefix) ?? 0))
    groupOf.set(text, group)
    ;(groups[group] ??= []).push(text)
  }
  return groups
}
