import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import type { Tokenizer } from "../../engine/index.ts"
import type { Timing } from "./measure.ts"
import type { Workload } from "./workloads.ts"

interface NativeSetup {
  /** An interpreter that has the `llguidance` package. */
  python: string
  tokenizer: Tokenizer
  tokenizerJson: object
  processorTime: boolean
}

/** Native llguidance's timing for each JSON case, or null where it refuses a text. */
export function measureNative(
  cases: Workload[],
  { python, tokenizer, tokenizerJson, processorTime }: NativeSetup,
): (Timing | null)[] {
  const input = JSON.stringify({
    tokenizer: tokenizerJson,
    endToken: tokenizer.endTokens[0],
    processorTime,
    cases: cases.map(({ id, task, texts }) => ({ ...task, id, texts: texts.map((text) => tokenizer.encode(text)) })),
  })
  const script = fileURLToPath(new URL("native.py", import.meta.url))
  return JSON.parse(
    execFileSync(python, [script], { input, encoding: "utf8", maxBuffer: 2 ** 30 }),
  ) as (Timing | null)[]
}
