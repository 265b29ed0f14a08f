// Times the CPU back end: `npm run bench:cpu -- MODEL [THREADS]`.
import { loadCpuModel } from "../cli/models/cpu.ts"

const PROMPT_TOKENS = 256
const NEW_TOKENS = 32
const [source, threads = "1"] = process.argv.slice(2)

async function measure<Result>(label: string, count: number, work: () => Promise<Result>): Promise<Result> {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()]
  const result = await work()
  const { user, system } = process.cpuUsage(usage)
  const each = (milliseconds: number): string => (milliseconds / count).toFixed(1)
  console.log(`${label}: ${each(performance.now() - startedAt)} ms, ${each((user + system) / 1000)} ms of CPU`)
  return result
}

const backend = await measure("Load", 1, () => loadCpuModel(source, { threads: Number(threads) }))
const ids = Array.from({ length: PROMPT_TOKENS + NEW_TOKENS }, (_, index) => 1000 + index)
const generate = async (): Promise<void> => {
  for (let count = 1; count <= NEW_TOKENS; count++) await backend.logits(ids.slice(0, PROMPT_TOKENS + count))
}

// V8 optimises WebAssembly only once it has run for a while.
for (let count = 1; count <= 8; count++) await backend.logits(ids.slice(-count * count))
await measure("A prompt token", PROMPT_TOKENS, () => backend.logits(ids.slice(0, PROMPT_TOKENS)))
await measure("A new token", NEW_TOKENS, generate)
await measure("The same token in a rerun", NEW_TOKENS, generate)
