// A passage's score: three fifths for its meaning, a fifth for the query's words in it, and a fifth for those in its
// best sentence. Without meaning, the other two count half each.
import type { Passage } from "./document.ts"
import type { WordMatch } from "./words.ts"

const MEANING = 0.6
/** Texts on unrelated subjects stay below this cosine. */
const UNRELATED = 0.15
/** At least this many passages have their sentences looked at. */
const SHORTLIST = 20

/** The best, best first. A passage is left out if it has neither a word nor its subject in common with the query. */
export function rank(
  passages: Omit<Passage, "score">[],
  words: WordMatch,
  cosines: Float32Array | undefined,
  count: number,
): Passage[] {
  function scoreOf(index: number, byWords: number): number {
    if (!cosines) return byWords
    return byWords > 0 || cosines[index] > UNRELATED
      ? (1 - MEANING) * byWords + MEANING * Math.max(0, cosines[index])
      : 0
  }
  const rough = words.scores.map((byWords, index) => scoreOf(index, byWords))
  return best(rough, Math.max(count, SHORTLIST))
    .map((index) => {
      const byWords = (words.scores[index] + words.bestSentence(passages[index].text)) / 2
      return { ...passages[index], score: scoreOf(index, byWords) }
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, count)
}

/** The places of the highest scores above 0, without a sort of all. Of equal ones the first comes first. */
function best(scores: Float32Array, count: number): number[] {
  const top: number[] = []
  for (let index = 0; index < scores.length; index++) {
    if (scores[index] <= (top.length < count ? 0 : scores[top[count - 1]])) continue
    top.splice(top.findLastIndex((other) => scores[other] >= scores[index]) + 1, 0, index)
    top.length = Math.min(top.length, count)
  }
  return top
}
