import { toByteString, WordTrie } from "../word-trie.ts"

/** Matches any one of `texts`, of which there is at least one. */
export function literalsState(texts: readonly string[]): WordTrie {
  return new WordTrie(texts.map(toByteString))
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
