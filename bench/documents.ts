// Retrieval beside MiniSearch with its defaults, how a search's time grows with the index, and the built page's
// longest task while it indexes.
// npm run bench:documents -- QUESTIONS.json
// The file is { documents: [{ name, text }], questions: [{ question, source, start }] }.
import { readFileSync } from "node:fs"
import MiniSearch from "minisearch"
import { index, type DocumentIndex, type Passage } from "../cli/documents.ts"
import { diskCache } from "../cli/models/disk.ts"
import { launchChromium } from "../e2e/support/browser.ts"
import { allowDownload, presetModels } from "../e2e/support/model.ts"
import { linkTo, outputAt, runAll } from "../e2e/support/notebook.ts"
import { startStaticHost } from "../e2e/support/static-host.ts"
import { drop } from "../e2e/support/storage.ts"
import { EMBEDDING_MODEL } from "../engine/documents/document.ts"
import { EmbeddingCache } from "../engine/documents/embedding-cache.ts"
import { startEmbeddingMirror } from "../engine/documents/testing/mirror.ts"
import type { ModelCache } from "../engine/models/hub/cache.ts"
import { seededRandom } from "../engine/program/seeds.ts"
import { tasksDuring } from "./main-thread.ts"

const TIMED_QUERIES = 50

type PassagePlace = Pick<Passage, "source" | "start" | "end">

const { documents, questions } = JSON.parse(readFileSync(process.argv[2], "utf8")) as {
  documents: { name: string; text: string }[]
  questions: { question: string; source: string; start: number }[]
}
const paragraphs = documents.flatMap(({ name: source, text }) =>
  Array.from(text.matchAll(/.+/g), ({ 0: line, index: start }) => ({
    source,
    start,
    end: start + line.length,
    text: line,
  })),
)

function judge(name: string, figure: string, holds: boolean): void {
  console.log(`${holds ? "ok    " : "MISSED"} ${name}: ${figure}`)
  if (!holds) process.exitCode = 1
}

/** How many questions have no passage that covers their answer, at rank 1 and within 3. */
async function misses(
  name: string,
  search: (query: string) => PassagePlace[] | Promise<PassagePlace[]>,
): Promise<number[]> {
  const ranks: number[] = []
  const lengths: number[] = []
  for (const { question, source, start } of questions) {
    const found = await search(question)
    ranks.push(found.findIndex((each) => each.source === source && each.start <= start && start < each.end))
    for (const each of found) lengths.push(each.end - each.start)
  }
  const missed = [1, 3].map((within) => ranks.filter((rank) => rank < 0 || rank >= within).length)
  const [first, third] = missed.map((count) => `${(100 - (100 * count) / ranks.length).toFixed(1)}%`)
  const length = Math.round(lengths.reduce((a, b) => a + b) / lengths.length)
  console.log(`${name}: ${first} at rank 1, ${third} within 3; the passages found average ${length} characters`)
  return missed
}

async function quality(): Promise<void> {
  const peer = new MiniSearch({ fields: ["text"] })
  peer.addAll(paragraphs.map(({ text }, id) => ({ id, text })))
  const baseline = await misses("MiniSearch", (query) =>
    peer
      .search(query)
      .slice(0, 3)
      .map(({ id }) => paragraphs[id as number]),
  )
  const words = await index(documents, { embeddings: false })
  await misses("Words alone", (query) => words.search(query, { count: 3 }))
  const both = await index(documents)
  const ours = await misses("Words and meaning", (query) => both.search(query, { count: 3 }))
  for (const [at, name] of ["Misses at rank 1", "Misses within 3"].entries()) {
    judge(name, `${ours[at]} to MiniSearch's ${baseline[at]}, of ${questions.length}`, 2 * ours[at] <= baseline[at])
  }
}

/** The model from the disk, and made-up vectors for `texts`: to compare two takes as long whatever they hold. */
async function cacheWith(texts: string[]): Promise<ModelCache> {
  const [disk, entries, random] = [diskCache(), new Map<string, Uint8Array<ArrayBuffer>>(), seededRandom(1)]
  const cache: ModelCache = {
    ...disk,
    get: async (model, entry) => entries.get(entry) ?? (await disk.get(model, entry)),
    put: async (_, entry, bytes) => void entries.set(entry, bytes),
  }
  const vectors = new EmbeddingCache(cache, "")
  for (const text of texts) {
    const vector = Float32Array.from({ length: EMBEDDING_MODEL.dimensions }, () => random() - 0.5)
    const length = Math.hypot(...vector)
    await vectors.put(
      text,
      vector.map((value) => value / length),
    )
  }
  return cache
}

async function cpuMsPerSearch(docs: DocumentIndex): Promise<number> {
  const before = process.cpuUsage()
  for (const { question } of questions.slice(0, TIMED_QUERIES)) await docs.search(question)
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1000 / TIMED_QUERIES
}

/** The paragraphs over and over, so that each word is in ten times as many passages: the worst case. */
async function growth(embeddings: boolean): Promise<void> {
  const many = Array.from({ length: 10_000 }, (_, at) => ({
    name: `${at}.txt`,
    text: `${at} ${paragraphs[at % paragraphs.length].text.slice(0, 1000)}`.trim(),
  }))
  const options = { embeddings, cache: embeddings ? await cacheWith(many.map(({ text }) => text)) : undefined }
  const indexes = [await index(many.slice(0, 1000), options), await index(many, options)]
  const times = [Infinity, Infinity]
  for (let round = 0; round < 5; round++) {
    for (const [at, docs] of indexes.entries()) times[at] = Math.min(times[at], await cpuMsPerSearch(docs))
  }
  const figure = `${times.map((ms) => ms.toFixed(2)).join(" and ")} ms, ${(times[1] / times[0]).toFixed(1)} times`
  const name = `A search by words ${embeddings ? "and meaning" : "alone"} of 1,000 and 10,000 passages`
  judge(name, figure, times[1] <= 12 * times[0])
}

async function inPage(): Promise<void> {
  const textOf = (count: number): string =>
    Array.from({ length: count }, (_, at) => paragraphs[at % paragraphs.length].text.slice(0, 1000)).join("\n\n")
  const source = `await index([file("large.txt")], { embeddings: false })\nawait index([file("small.txt")])\n"Finished"`
  const [host, mirror, browser] = await Promise.all([startStaticHost(), startEmbeddingMirror(), launchChromium()])
  try {
    const page = await browser.newPage({ serviceWorkers: "block" })
    page.setDefaultTimeout(300_000)
    await presetModels(page, { mirror: mirror.url })
    await page.goto(new URL(linkTo(source), host.url).href)
    await page.getByText("Finished").waitFor()
    await drop(page, { "large.txt": textOf(10_000), "small.txt": textOf(30) })
    await page.getByText(/^Attached/).waitFor()
    const tasks = await tasksDuring(browser, page, async () => {
      await runAll(page)
      await allowDownload(page)
      await outputAt(page, 0).getByText("Finished").waitFor()
    })
    console.table({ "10,000 passages by words, the download, 30 embeddings": tasks })
  } finally {
    await Promise.all([browser.close(), mirror.close(), host.close()])
  }
}

await quality()
await growth(false)
await growth(true)
await inPage()
