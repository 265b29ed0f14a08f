// The indexes that cells have asked for, kept by content: a cell that runs again finds its index made.
import PQueue from "p-queue"
import { throwIfAborted, untilAborted } from "../errors.ts"
import { buildIndex, type IndexOptions } from "./build.ts"
import { CLEAN_UP_MS, MAX_PASSAGES, type DocumentIndex, type IndexJob, type Indexer } from "./document.ts"
import type { IndexSummary, NamedContent, Passage, RetrievalOptions } from "./document.ts"
import { readDocument, type DocumentText } from "./read.ts"

const MAX_INDEXES = 16

interface Held {
  index: DocumentIndex
  /** What was read from its files, by name and hash. */
  texts: Map<string, DocumentText>
}

/** Holds the most recently used indexes, and no more passages in all than one index may have. */
export class IndexPool implements Indexer {
  /** By key, the oldest first. */
  readonly #held = new Map<string, Held>()
  readonly #builds = new PQueue({ concurrency: 1 })
  readonly #options: IndexOptions

  /** `options` hold for every index. */
  constructor(options: IndexOptions = {}) {
    this.#options = options
  }

  async build(job: IndexJob, hooks: IndexOptions): Promise<IndexSummary> {
    const options = { ...this.#options, ...hooks }
    const make = async (): Promise<DocumentIndex> => this.#use(job.key) ?? this.#add(job, options)
    const made = this.#held.has(job.key) ? make() : this.#builds.add(make)
    const { sources, passageCount, problems } = await untilAborted(made, options.signal, CLEAN_UP_MS)
    return { sources, passageCount, problems }
  }

  async search(key: string, query: string, options: RetrievalOptions): Promise<Passage[] | undefined> {
    return await this.#use(key)?.search(query, options)
  }

  async text(key: string, source: string): Promise<string | undefined> {
    return await this.#use(key)?.text(source)
  }

  /** Each text that an index has under this name, the most recently used first. */
  textsOf(source: string): Promise<string[]> {
    const indexes = Array.from(this.#held.values(), ({ index }) => index).reverse()
    return Promise.all(indexes.flatMap((index) => (index.sources.includes(source) ? index.text(source) : [])))
  }

  #use(key: string): DocumentIndex | undefined {
    const held = this.#held.get(key)
    if (held && this.#held.delete(key)) this.#held.set(key, held)
    return held?.index
  }

  async #add({ key, documents, embeddings }: IndexJob, options: IndexOptions): Promise<DocumentIndex> {
    throwIfAborted(options.signal)
    const known = new Map([...this.#held.values()].flatMap((held) => [...held.texts]))
    const texts: Held["texts"] = new Map()
    async function read(document: NamedContent): Promise<DocumentText> {
      const id = `${document.hash} ${document.name}`
      const text = known.get(id) ?? (await readDocument(document, options.signal))
      if (document.hash) texts.set(id, text)
      return text
    }
    const index = await buildIndex(documents, { ...options, embeddings }, read)

    let passages = index.passageCount
    for (const [age, [older, held]] of [...this.#held].reverse().entries()) {
      passages += held.index.passageCount
      if (passages > MAX_PASSAGES || age + 1 >= MAX_INDEXES) this.#held.delete(older)
    }
    this.#held.set(key, { index, texts })
    return index
  }
}
