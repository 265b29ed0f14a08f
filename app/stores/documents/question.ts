// The question before the embedding model's download.
import { create } from "zustand"
import { untilAborted } from "../../../engine/workspace/index.ts"

export interface EmbeddingQuestion {
  url: string
  answer: (download: boolean) => void
}

export const useEmbeddingQuestion = create<{ question?: EmbeddingQuestion }>(() => ({}))

let open: Promise<boolean> | undefined

/** Indexes that are made side by side share one question. */
export function askToDownload(url: string, signal: AbortSignal): Promise<boolean> {
  const show = (answer: EmbeddingQuestion["answer"]): void =>
    useEmbeddingQuestion.setState({ question: { url, answer } })
  return (open ??= untilAborted(new Promise<boolean>(show), signal).finally(() => {
    open = undefined
    useEmbeddingQuestion.setState({ question: undefined })
  }))
}
