// The GGUF back end beside llama-server, with the same file, threads, prompts and grammar:
// `npm run bench:gguf -- [--model FILE.gguf] [--threads N] [--rounds N]`. It reads the server's CPU time from /proc.
import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { z } from "zod"
import { loadGguf } from "../cli/models/gguf/index.ts"
import { enterProjectWithPeer } from "../cli/models/gguf/testing/peer.ts"
import { gen, json, start, type Grammar } from "../engine/index.ts"
import { testGguf, withVocabularyOfQwen3 } from "../engine/models/testing/gguf.ts"
import { startLlamaServer } from "../engine/remote/testing/real-servers.ts"

const SYSTEM = "You read reviews of products."
const REVIEWS = [
  "The kettle boils fast, but its lid broke in a week.",
  "Lovely headphones, and the battery lasts for days.",
  "This lamp flickers and the shop never answered me.",
  "A decent backpack for the price, if a little small.",
  "The blender is loud, yet it crushes ice with ease.",
  "My new keyboard feels great and arrived early.",
]
const RECORD = z.object({
  product_name: z.string().regex(/^[A-Za-z ]{1,20}$/),
  overall_sentiment: z.enum(["positive", "negative", "mixed"]),
  star_rating: z.number().int().min(1).max(5),
  would_recommend: z.boolean(),
  mentions_price: z.boolean(),
})
const RECORD_GBNF = String.raw`root ::= "{\"product_name\": \"" [A-Za-z ]{1,20} "\", \"overall_sentiment\": \"" ("positive" | "negative" | "mixed") "\", \"star_rating\": " [1-5] ", \"would_recommend\": " bool ", \"mentions_price\": " bool "}"
bool ::= "true" | "false"`
const TEXT_TOKENS = 48
const sampling = { temperature: 0.8, top_k: 40, top_p: 0.95, min_p: 0.05, seed: 1 }

const TASKS: Record<string, { ask: string; grammar: Grammar; request: object }> = {
  "A JSON record": { ask: "Describe it in JSON.", grammar: json(RECORD), request: { grammar: RECORD_GBNF } },
  "Free text": {
    ask: "Write a long story about it.",
    grammar: gen({ maxTokens: TEXT_TOKENS }),
    request: { n_predict: TEXT_TOKENS },
  },
  "Free text, sampled": {
    ask: "Write a long poem about it.",
    grammar: gen({ maxTokens: TEXT_TOKENS, temperature: 0.8, topK: 40, topP: 0.95, minP: 0.05, seed: 1 }),
    request: { n_predict: TEXT_TOKENS, ...sampling },
  },
}

const text = { type: "string" } as const
const { values } = parseArgs({ options: { model: text, threads: text, rounds: text } })
const [threads, rounds] = [Number(values.threads ?? 1), Number(values.rounds ?? 5)]
const models = values.model
  ? [resolve(values.model)]
  : [await testGguf("Q8_0"), await testGguf("Q8_0", withVocabularyOfQwen3)]
enterProjectWithPeer()
for (const model of models) await compare(model)

async function compare(model: string): Promise<void> {
  const backend = await loadGguf(model, { threads, contextLength: 2048, gpu: false })
  const server = await startLlamaServer("key", { model, threads })
  const ownCpuMs = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1000
  const serverCpuMs = (): number => {
    const fields = readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ")
    return 10 * (Number(fields[13]) + Number(fields[14]))
  }
  console.log(`\n${model}: ${backend.tokenizer.size} tokens`)

  try {
    for (const [name, { ask, grammar, request }] of Object.entries(TASKS)) {
      const [ours, theirs]: Sample[][] = [[], []]
      // The first round warms both up.
      for (let round = 0; round <= rounds; round++) {
        const prompt = await start(backend)
          .system(SYSTEM)
          .user(`${REVIEWS[round % REVIEWS.length]} ${ask}`)
          .assistant("")
        const body = JSON.stringify({ prompt: prompt.tokens.map(({ id }) => id), temperature: 0, ...request })
        ours.push(await measure(ownCpuMs, async () => (await prompt.add(grammar)).text.slice(prompt.text.length)))
        theirs.push(await measure(serverCpuMs, () => complete(server.url, body)))
      }
      const same = ours.filter((sample, round) => sample.text === theirs[round].text).length
      const figures = (["ms", "cpuMs"] as const).map((clock) => {
        const [own, peer] = [ours, theirs].map((samples) => median(samples.slice(1).map((sample) => sample[clock])))
        const ratio = median(ours.map((sample, round) => sample[clock] / theirs[round][clock]).slice(1))
        return `${own.toFixed(0)} against ${peer.toFixed(0)} ${clock === "ms" ? "ms" : "ms of CPU"} (${ratio.toFixed(2)})`
      })
      console.log(`${name}: ${figures.join(", ")}; the same text in ${same} of ${ours.length}`)
    }
  } finally {
    server.stop()
    await backend.dispose()
  }
}

interface Sample {
  text: string
  ms: number
  cpuMs: number
}

async function measure(cpuMs: () => number, work: () => Promise<string>): Promise<Sample> {
  const [startedAt, cpuBefore] = [performance.now(), cpuMs()]
  return { text: await work(), ms: performance.now() - startedAt, cpuMs: cpuMs() - cpuBefore }
}

async function complete(url: string, body: string): Promise<string> {
  const reply = await fetch(`${url}/completion`, { method: "POST", body, headers: { authorization: "Bearer key" } })
  if (!reply.ok) throw new Error(await reply.text())
  return ((await reply.json()) as { content: string }).content
}

function median(numbers: number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1]
}
