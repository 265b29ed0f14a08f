import { lazy, type ReactNode } from "react"
import { useEmbeddingQuestion } from "../../stores/documents/question.ts"
import { showDialog } from "../../ui/dialog-host.tsx"
import { Later } from "../../ui/later.tsx"
import { OpenCitation, type Citation } from "../search/documents-view.tsx"

const DocumentDialog = lazy(async () => ({ default: (await import("./document-dialog.tsx")).DocumentDialog }))
const EmbeddingDialog = lazy(async () => ({ default: (await import("./embedding-question.tsx")).EmbeddingDialog }))

/** Lets the quotes within it open their documents, and asks before the embedding model's download. Mount it once. */
export function Documents({ children }: { children: ReactNode }): ReactNode {
  const { question } = useEmbeddingQuestion()
  return (
    <OpenCitation value={showCitation}>
      {children}
      <Later what="The question">{question && <EmbeddingDialog {...question} />}</Later>
    </OpenCitation>
  )
}

function showCitation(citation: Citation): void {
  showDialog(({ onClose }) => <DocumentDialog {...citation} onClose={onClose} />)
}
