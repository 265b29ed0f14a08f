import { Matcher, type Tokenizer } from "../../engine/index.ts"
import { clearCaches } from "../../engine/matcher/masks.ts"
import { grammarOf } from "./espalier.ts"
import { type Workload, textCases } from "./workloads.ts"

/**
 * The most megabytes that stay in use while the schemas, and then regexes with endless states, fill the caches.
 * `tokenizer` must be new, so that its trie is counted.
 */
export async function peakMemory(tokenizer: Tokenizer, schemas: Workload[]): Promise<number> {
  const { texts } = textCases(tokenizer, 0).substring
  const endless = Array.from({ length: 12 }, (_, index): Workload => {
    return { id: "endless", task: { kind: "regex", source: `(.|\\n)*[a-f].{${8 + index}}` }, texts }
  })
  const cases = [...schemas, ...endless].map(({ task, texts }) => ({
    task,
    texts: texts.map((text) => tokenizer.encode(text)),
  }))
  clearCaches(tokenizer)
  const before = await inUse()
  let peak = before
  for (const [index, { task, texts }] of cases.entries()) {
    try {
      const start = new Matcher(grammarOf(task), tokenizer)
      for (const tokens of texts) {
        const matcher = start.clone()
        for (const token of tokens) if (!(matcher.mask() && matcher.consume(token))) break
      }
    } catch (error) {
      if (task.kind !== "json") throw error
    }
    if (index % 20 === 0 || index >= schemas.length) peak = Math.max(peak, await inUse())
  }
  return (peak - before) / 1e6
}

async function inUse(): Promise<number> {
  // A weak reference holds its target until the task ends.
  await new Promise(setImmediate)
  gc!()
  gc!()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}
