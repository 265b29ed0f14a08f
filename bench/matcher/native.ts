// Native llguidance, in a Python process that times one case at a time, so that it takes turns with the other engines.
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"
import { fileURLToPath } from "node:url"
import type { Tokenizer } from "../../engine/index.ts"
import { constraintOf } from "./llguidance.ts"
import type { Timer, Timing } from "./measure.ts"

interface NativeSetup {
  /** An interpreter that has the `llguidance` package. */
  python: string
  tokenizer: Tokenizer
  tokenizerJson: object
  processorTime: boolean
}

export function startNative({ python, tokenizer, tokenizerJson, processorTime }: NativeSetup): {
  time: Timer
  stop(): void
} {
  const script = fileURLToPath(new URL("native.py", import.meta.url))
  const { stdin, stdout } = spawn(python, [script], { stdio: ["pipe", "pipe", "inherit"] })
  const answers = createInterface(stdout)[Symbol.asyncIterator]()
  const send = (request: object): boolean => stdin.write(`${JSON.stringify(request)}\n`)
  send({ tokenizer: tokenizerJson, endToken: tokenizer.endTokens[0], processorTime })
  return {
    async time(task, texts) {
      const [format, source] = constraintOf(task)
      send({ format, source, texts })
      return (JSON.parse((await answers.next()).value as string) as Timing | null) ?? undefined
    },
    stop: () => stdin.end(),
  }
}
