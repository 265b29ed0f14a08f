import fc from "fast-check"
import { expect, test } from "vitest"
import { acceptsText } from "./testing/walk-bytes.ts"
import { WordTrie } from "./word-trie.ts"

const word = fc.string({ unit: fc.constantFrom("a", "b"), maxLength: 3 }).map((text) => `${text}.`)

test("each version of a trie holds the words of a set that was changed alike", () =>
  fc.assert(
    fc.property(fc.uniqueArray(word, { minLength: 1 }), fc.array(word), (first, changes) => {
      const versions = [{ trie: new WordTrie(first), words: first }]
      for (const changed of changes) {
        const { trie, words } = versions.at(-1)!
        const others = words.filter((each) => each !== changed)
        if (others.length === 0) expect(trie.without(changed)).toBeNull()
        else if (words.includes(changed)) versions.push({ trie: trie.without(changed)!, words: others })
        else versions.push({ trie: trie.with(changed), words: [...words, changed] })
      }
      for (const { trie, words } of versions) {
        expect([...trie.words()].sort()).toEqual(words.toSorted())
        expect(changes.filter((each) => acceptsText(trie, each))).toEqual(
          changes.filter((each) => words.includes(each)),
        )
      }
    }),
  ))
