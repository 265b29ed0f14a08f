import "./loading.css"
import type { KeyboardEvent, ReactNode } from "react"
import type { Selection } from "../../stores/models/selection.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { formatBytes } from "../../ui/format.ts"
import { LoadProgress } from "./load-progress.tsx"
import { showModelDialog } from "./model-picker.tsx"

export function Loading(): ReactNode {
  const { status, selection } = useModels()
  if (!selection) return null
  if (status.phase === "asking") return <DownloadQuestion selection={selection} {...status} />
  if (status.phase !== "loading") return null
  return (
    <section className="model-loading" aria-label="Loading the model">
      <LoadProgress selection={selection} {...status} />
    </section>
  )
}

interface QuestionProps {
  selection: Selection
  url: string
  answer: (download: boolean) => void
}

function DownloadQuestion({ selection, url, answer }: QuestionProps): ReactNode {
  const { title, name, downloadBytes, memoryBytes, place, reason } = selection
  const chooseAnother = (): void => {
    answer(false)
    showModelDialog()
  }
  return (
    <Dialog
      title={`Download ${title}?`}
      onClose={() => answer(false)}
      actions={
        <>
          <Button variant="quiet" onClick={chooseAnother}>
            Choose another model
          </Button>
          <Button onClick={() => answer(false)}>Not now</Button>
          <Button variant="primary" data-autofocus onKeyDown={ignoreRunKeys} onClick={() => answer(true)}>
            Download
          </Button>
        </>
      }
    >
      <p>The model runs on this machine, so your text stays here. It is downloaded once and kept in this browser.</p>
      <dl className="model-facts">
        <dt>Model</dt>
        <dd>{name}</dd>
        <dt>From</dt>
        <dd>{new URL(url).host}</dd>
        <dt>Download</dt>
        <dd>{downloadBytes ? `About ${formatBytes(downloadBytes)}` : "Its size is shown as soon as it starts"}</dd>
        {memoryBytes && (
          <>
            <dt>{place === "GPU" ? "GPU memory" : "Memory"}</dt>
            <dd>About {formatBytes(memoryBytes)}</dd>
          </>
        )}
      </dl>
      <p className="muted">{reason}</p>
    </Dialog>
  )
}

/** Someone who is stepping through cells with Shift+Enter has not agreed to a download. */
function ignoreRunKeys(event: KeyboardEvent): void {
  if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey))
    event.preventDefault()
}
