// Search by words: BM25, with its textbook parameters, over English stems and over pairs of Chinese characters.
import MiniSearch from "minisearch"
import { stemmer } from "stemmer"
import { sentencesOf } from "../grammar/sentences.ts"

const BM25 = { k: 1.2, b: 0.75, d: 0 }
/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hira}\p{sc=Kana}ー\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}`
const RUN = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu")
const MAX_WORD_LENGTH = 64
const MAX_KEPT_STEMS = 100_000
/** They frame a question, and sharing them with one does not make a passage relevant. */
const STOP_WORDS = new Set(
  (
    "a an the and or but if of to in on at by for with from as into about is are was were be been being am do does did " +
    "has have had will would can could should i me my we our you your he his she her it its they their them this that " +
    "these those there what which who whom whose when where why how s t 的 了 是 在 吗 呢 什 么 什么"
  ).split(" "),
)

/**
 * How well texts match a query's words. Both figures are shares of what all of its terms are worth, so they mean the
 * same for every query, and a word that no passage has counts against all of them.
 */
export interface WordMatch {
  /** By passage: 1 for one of average length that has each term once. */
  scores: Float32Array
  /** The most that one sentence of `text` holds. */
  bestSentence: (text: string) => number
}

export class WordIndex {
  readonly #index = new MiniSearch<{ id: number; text: string }>({
    fields: ["text"],
    tokenize: (text) => this.#termsOf(text),
    processTerm: (term) => term,
  })
  readonly #stems = new Map<string, string>()

  /** Passages are numbered from 0, in the order in which they are added. */
  add(text: string): void {
    this.#index.add({ id: this.#index.documentCount, text })
  }

  match(query: string): WordMatch {
    const total = this.#index.documentCount
    const scores = new Float32Array(total)
    const all = new Set(this.#termsOf(query))
    const telling = [...all].filter((term) => !STOP_WORDS.has(term))
    const weights = new Map<string, number>()
    for (const term of telling.length > 0 ? telling : all) {
      let matches = 0
      // Taken in the filter, the results are spared a sort.
      this.#index.search(term, {
        bm25: BM25,
        tokenize: () => [term],
        filter({ id, score }) {
          scores[id as number] += score
          matches++
          return false
        },
      })
      weights.set(term, Math.log(1 + (total - matches + 0.5) / (matches + 0.5)))
    }
    const worthOf = (terms: Iterable<string>): number =>
      [...new Set(terms)].reduce((sum, term) => sum + (weights.get(term) ?? 0), 0)
    const attainable = worthOf(all) || 1
    return {
      scores: scores.map((score) => score / attainable),
      bestSentence: (text) =>
        Math.max(...sentencesOf(text).map(({ start, end }) => worthOf(this.#termsOf(text.slice(start, end))))) /
        attainable,
    }
  }

  #termsOf(text: string): string[] {
    const terms: string[] = []
    for (const [run, unspaced] of text.normalize("NFKC").toLowerCase().matchAll(RUN)) {
      if (!unspaced) terms.push(this.#stem(run.slice(0, MAX_WORD_LENGTH)))
      let before = ""
      for (const character of unspaced ?? "") {
        terms.push(character)
        if (before) terms.push(before + character)
        before = character
      }
    }
    return terms
  }

  #stem(word: string): string {
    let stem = this.#stems.get(word)
    if (stem === undefined) {
      if (this.#stems.size === MAX_KEPT_STEMS) this.#stems.clear()
      const plain = word.normalize("NFD").replace(/[\u0300-\u036f]/g, "")
      this.#stems.set(word, (stem = STOP_WORDS.has(word) ? word : stemmer(plain)))
    }
    return stem
  }
}
