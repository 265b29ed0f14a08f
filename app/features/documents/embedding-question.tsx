import type { ReactNode } from "react"
import { EMBEDDING_MODEL } from "../../../engine/workspace/index.ts"
import type { EmbeddingQuestion } from "../../stores/documents/question.ts"
import { formatBytes } from "../../ui/format.ts"
import { DownloadDialog } from "../models/download-dialog.tsx"

export function EmbeddingDialog({ url, answer }: EmbeddingQuestion): ReactNode {
  const { name, bytes } = EMBEDDING_MODEL
  return (
    <DownloadDialog
      title="the embedding model"
      name={name}
      url={url}
      size={`About ${formatBytes(bytes)}`}
      answer={answer}
    >
      It finds passages by their meaning. With <code>embeddings: false</code>, an index searches by words alone and
      needs no download.
    </DownloadDialog>
  )
}
