// An index: documents read, cut into passages, and ranked for a query by words and meaning together.
import { messageOf, throwIfAborted } from "../errors.ts"
import { ANY, checkSettings, fail, FLAG, TEXT } from "../grammar/options.ts"
import type { ModelCache } from "../models/hub/cache.ts"
import { checkDocuments, checkLimit, checkRetrieval, contentOf, unknownSource } from "./document.ts"
import { MAX_CHARACTERS, MAX_PASSAGES } from "./document.ts"
import type { DocumentIndex, DocumentProblem, DocumentSource, IndexProgress } from "./document.ts"
import type { NamedContent, Passage } from "./document.ts"
import { pacer } from "./pacer.ts"
import { passagesOf } from "./passages.ts"
import { rank } from "./rank.ts"
import { readDocument, type DocumentText } from "./read.ts"
import { WordIndex } from "./words.ts"

export interface IndexOptions {
  /** `false` searches by words alone, with no download. */
  embeddings?: boolean
  /** Is asked before the embedding model is downloaded, and may refuse. */
  confirmDownload?: (model: { name: string; url: string; bytes: number }) => boolean | Promise<boolean>
  onProgress?: (progress: IndexProgress) => void
  /** Hears of each document that is left out. By default it is named in a warning on the console. */
  onProblem?: (problem: DocumentProblem) => void
  signal?: AbortSignal
  /** Where the model and the embeddings are kept. */
  cache?: ModelCache
  /** A host laid out like huggingface.co. */
  mirror?: string
  /** Half of the cores by default. The first model loaded decides for all later ones. */
  threads?: number
}

const OPTION_RULES: Record<keyof IndexOptions, typeof ANY> = {
  embeddings: FLAG,
  confirmDownload: ANY,
  onProgress: ANY,
  onProblem: ANY,
  signal: ANY,
  cache: ANY,
  mirror: TEXT,
  threads: ["a whole number above 0", (value) => Number.isInteger(value) && Number(value) > 0],
}

/** `defaults` are the platform's. */
export async function indexDocuments(
  documents: readonly DocumentSource[],
  options: IndexOptions,
  defaults: IndexOptions,
): Promise<DocumentIndex> {
  checkDocuments(documents)
  checkSettings("index", options, OPTION_RULES)
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  const onProblem = ({ message }: DocumentProblem): void => console.warn(message)
  return buildIndex(await Promise.all(documents.map(contentOf)), {
    onProblem,
    ...defaults,
    ...Object.fromEntries(given),
  })
}

export async function buildIndex(
  documents: NamedContent[],
  options: IndexOptions,
  read = readDocument,
): Promise<DocumentIndex> {
  const { texts, problems } = await readAll(documents, options, read)
  const pause = pacer(options.signal)
  const passages: Omit<Passage, "score">[] = []
  const withHeadings: string[] = []
  const words = new WordIndex()
  for (const [source, document] of texts) {
    for (const { headings, ...range } of passagesOf(document)) {
      const text = document.text.slice(range.start, range.end)
      checkLimit(passages.push({ source, ...range, text }), MAX_PASSAGES, "passages")
      withHeadings.push([...headings, text].join("\n"))
      // The file's name counts only as words, so that renaming it needs no new embeddings.
      words.add(`${source.replace(/^.*[\\/]|\.\w+$/g, "")}\n${withHeadings.at(-1)}`)
      await pause()
    }
  }
  const usesMeaning = options.embeddings !== false && passages.length > 0
  const cosinesOf = usesMeaning ? await (await import("./meaning.ts")).indexMeaning(withHeadings, options) : undefined

  return {
    sources: [...texts.keys()],
    passageCount: passages.length,
    problems,
    text: async (source) => (texts.get(source) ?? unknownSource(source)).text,
    async search(query, settings) {
      const { count, minScore } = checkRetrieval(query, settings)
      const cosines = await cosinesOf?.(query)
      return rank(passages, words.match(query), cosines, count).filter(({ score }) => score >= minScore)
    },
  }
}

/** A document that cannot be read is left out. Only if none can is that an error. */
async function readAll(
  documents: NamedContent[],
  { signal, onProgress, onProblem }: IndexOptions,
  read: typeof readDocument,
): Promise<{ texts: Map<string, DocumentText>; problems: DocumentProblem[] }> {
  const texts = new Map<string, DocumentText>()
  const problems: DocumentProblem[] = []
  const pause = pacer(signal)
  let characters = 0
  for (const [loaded, document] of documents.entries()) {
    const source = document.name
    onProgress?.({ phase: "read", loaded, total: documents.length })
    await pause()
    if (typeof document.content === "string") checkLimit(document.content.length, MAX_CHARACTERS, "characters")
    try {
      const found = await read(document, signal)
      const message = /\S/.test(found.text) ? found.omission : `${source} has no text.`
      if (message) problems.push({ source, message })
      texts.set(source, found)
      characters += found.text.length
    } catch (error) {
      throwIfAborted(signal)
      problems.push({ source, message: messageOf(error) })
    }
    checkLimit(characters, MAX_CHARACTERS, "characters")
  }
  if (texts.size === 0 && problems.length > 0) fail(problems.map(({ message }) => message).join("\n"))
  for (const problem of problems) onProblem?.(problem)
  return { texts, problems }
}
