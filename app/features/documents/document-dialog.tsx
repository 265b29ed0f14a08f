import "./documents.css"
import { useEffect, useState, type ReactNode } from "react"
import { findFile } from "../../../engine/files/index.ts"
import type { QuoteSurroundings } from "../../stores/documents/documents-worker.ts"
import { surroundingsOf } from "../../stores/documents/indexer.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { Alert } from "../../ui/alert.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { clip, clipStart } from "../../ui/format.ts"
import { placeOf, type Citation } from "../search/documents-view.tsx"

/** Characters on each side of the mark: some twenty pages, which the browser lays out at once. */
const REACH = 50_000

/** A document's text with a quote marked in it. Without the document, the passage that the run's record has. */
export function DocumentDialog({ quote, passage, onClose }: Citation & { onClose: () => void }): ReactNode {
  const [shown, setShown] = useState<QuoteSurroundings & { remark?: string }>()

  useEffect(() => {
    const file = findFile(workspace.store.getState().files, quote.source)
    const onlyPassage = {
      before: passage.text.slice(0, quote.start - passage.start),
      after: passage.text.slice(quote.end - passage.start),
      remark: `${file ? "The file has changed since this run" : "The document is not here"}, so this is only the passage.`,
    }
    surroundingsOf(quote, file?.content, REACH + 1).then(
      (found) => setShown(found ?? onlyPassage),
      () => setShown({ ...onlyPassage, remark: "The file could not be read, so this is only the passage." }),
    )
  }, [quote, passage])

  return (
    <Dialog title={placeOf(quote)} onClose={onClose} wide>
      {shown?.remark && <Alert>{shown.remark}</Alert>}
      {!shown && <p className="muted">Reading…</p>}
      {shown && (
        <div className="document-text" dir="auto" role="document" tabIndex={0}>
          {clipStart(shown.before, REACH)}
          <mark ref={reveal}>{quote.text}</mark>
          {clip(shown.after, REACH)}
        </div>
      )}
    </Dialog>
  )
}

function reveal(mark: HTMLElement | null): void {
  mark?.scrollIntoView({ block: "center" })
}
