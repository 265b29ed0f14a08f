import { EspalierError } from "../../../engine/errors.ts"

/** Oldest first. */
const waiting = new Set<{ runId: string; resolve(answer: string): void }>()

/** Answers the run's oldest open `ask`. */
export function answerAsk(runId: string, answer: string): void {
  const question = [...waiting].find((each) => each.runId === runId)
  if (question && waiting.delete(question)) question.resolve(answer)
}

export function waitForAnswer(runId: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const question = { runId, resolve }
    waiting.add(question)
    signal.addEventListener("abort", () => {
      waiting.delete(question)
      reject(new EspalierError("aborted", "Stopped."))
    })
  })
}
