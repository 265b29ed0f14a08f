// The GGUF back end beside llama-server and node-llama-cpp's own loop, with the same file, threads, prompts and grammar:
// `npm run bench:gguf -- [--model FILE.gguf] [--threads N] [--rounds N]`. It reads the server's CPU time from /proc.
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { z } from "zod"
import { loadGguf } from "../cli/models/gguf/index.ts"
import { enterProjectWithPeer } from "../cli/models/gguf/testing/peer.ts"
import { gen, json, start, type Grammar, type State } from "../engine/index.ts"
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

interface GenerationTask {
  ask: string
  grammar: Grammar
  gbnf?: string
  sampling?: typeof SAMPLING
}

const SAMPLING = { temperature: 0.8, topK: 40, topP: 0.95, minP: 0.05, seed: 1 }
const TASKS: Record<string, GenerationTask> = {
  "A JSON record": { ask: "Describe it in JSON.", grammar: json(RECORD), gbnf: RECORD_GBNF },
  "Free text": { ask: "Write a long story about it.", grammar: gen({ maxTokens: TEXT_TOKENS }) },
  "Free text, sampled": {
    ask: "Write a long story about it.",
    grammar: gen({ maxTokens: TEXT_TOKENS, ...SAMPLING }),
    sampling: SAMPLING,
  },
}

interface Contender {
  name: string
  complete(prompt: State, task: GenerationTask): Promise<string>
  cpuMs(): number
  stop(): unknown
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
  const espalier: Contender = {
    name: "Espalier",
    complete: async (prompt, { grammar }) => (await prompt.add(grammar)).text.slice(prompt.text.length),
    cpuMs: ownCpuMs,
    stop: () => backend.dispose(),
  }
  const contenders = [espalier, await nodeLlamaCpp(model), await llamaServer(model)]
  console.log(`\n${model}: ${backend.tokenizer.size} tokens`)

  try {
    for (const [name, task] of Object.entries(TASKS)) {
      const samples = contenders.map((): { text: string; ms: number; cpuMs: number }[] => [])
      for (let round = 0; round <= rounds; round++) {
        const question = `${REVIEWS[round % REVIEWS.length]} ${task.ask}`
        const prompt = await start(backend).system(SYSTEM).user(question).assistant("")
        for (const [index, each] of contenders.entries()) {
          const [startedAt, cpuBefore] = [performance.now(), each.cpuMs()]
          const text = await each.complete(prompt, task)
          // The first round warms up.
          if (round > 0)
            samples[index].push({ text, ms: performance.now() - startedAt, cpuMs: each.cpuMs() - cpuBefore })
        }
      }
      const rows = samples.map((own, index) => {
        const time = (clock: "ms" | "cpuMs"): number => Math.round(median(own.map((sample) => sample[clock])))
        const ratio = (clock: "ms" | "cpuMs"): string =>
          median(own.map((sample, round) => samples[0][round][clock] / sample[clock])).toFixed(2)
        const same = own.filter(({ text }, round) => text === samples[0][round].text).length
        const row = { ms: time("ms"), ratio: ratio("ms"), "CPU ms": time("cpuMs"), "CPU ratio": ratio("cpuMs") }
        return [contenders[index].name, { ...row, "same text": `${same} of ${rounds}` }]
      })
      console.log(name)
      console.table(Object.fromEntries(rows))
    }
  } finally {
    for (const each of contenders) await each.stop()
  }
}

async function llamaServer(model: string): Promise<Contender> {
  const { url, pid, stop } = await startLlamaServer("key", { model, threads })
  return {
    name: "llama-server",
    async complete({ tokens }, { gbnf, sampling }) {
      const { temperature = 0, topK, topP, minP, seed } = sampling ?? {}
      const settings = { temperature, top_k: topK, top_p: topP, min_p: minP, seed }
      const limit = gbnf ? { grammar: gbnf } : { n_predict: TEXT_TOKENS }
      const body = JSON.stringify({ prompt: tokens.map(({ id }) => id), ...settings, ...limit })
      const reply = await fetch(`${url}/completion`, { method: "POST", body, headers: { authorization: "Bearer key" } })
      if (!reply.ok) throw new Error(await reply.text())
      return ((await reply.json()) as { content: string }).content
    },
    cpuMs() {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")
      return 10 * (Number(fields[13]) + Number(fields[14]))
    },
    stop,
  }
}

/** It has the very build of llama.cpp that Espalier runs on, which the server has not. */
async function nodeLlamaCpp(modelPath: string): Promise<Contender> {
  const library = await import(createRequire(resolve("package.json")).resolve("node-llama-cpp"))
  const llama = await library.getLlama({ build: "never", gpu: false, maxThreads: 0, logLevel: "error" })
  const model = await llama.loadModel({ modelPath })
  const sequence = (await model.createContext({ contextSize: 2048, threads })).getSequence()
  return {
    name: "node-llama-cpp",
    async complete({ tokens }, { gbnf, sampling }) {
      const prompt = tokens.map(({ id }) => id)
      await sequence.adaptStateToTokens(prompt.slice(0, -1), false)
      const grammar = gbnf && (await llama.createGrammar({ grammar: gbnf }))
      const grammarEvaluationState = grammar && new library.LlamaGrammarEvaluationState({ model, grammar })
      const ids: number[] = []
      const unread = prompt.slice(sequence.nextTokenIndex as number)
      for await (const id of sequence.evaluate(unread, { ...sampling, grammarEvaluationState })) {
        if (ids.push(id as number) === TEXT_TOKENS && !gbnf) break
      }
      return model.detokenize(ids) as string
    },
    cpuMs: ownCpuMs,
    stop: () => model.dispose() as unknown,
  }
}

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

function median(numbers: number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1]
}
