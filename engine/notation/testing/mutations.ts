/** The texts, and for each a few with a character or a stretch dropped, doubled, swapped or taken from another. */
export function withMutations(texts: string[], random: () => number): string[] {
  const below = (end: number): number => Math.floor(random() * end)
  const alphabet = [...new Set([...Array.from(texts.join("")), ...Array.from(' \n\t"\\/é')])]
  const mutations = texts.flatMap((text) => {
    const characters = Array.from(text)
    const edits = [
      (at: number) => characters.toSpliced(at, 1),
      (at: number) => characters.toSpliced(at, 0, alphabet[below(alphabet.length)]),
      (at: number) => characters.toSpliced(at, 1, alphabet[below(alphabet.length)]),
      (at: number) => characters.toSpliced(at, 2, ...characters.slice(at, at + 2).reverse()),
      (at: number) => characters.toSpliced(at, 0, ...characters.slice(at, at + 1 + below(6))),
      (at: number) => characters.slice(0, at),
    ]
    return edits.map((edit) => edit(below(characters.length)).join(""))
  })
  return [...new Set([...texts, ...mutations])]
}
