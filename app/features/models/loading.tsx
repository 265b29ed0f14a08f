import "./loading.css"
import type { ReactNode } from "react"
import type { Selection } from "../../stores/models/selection.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { formatBytes } from "../../ui/format.ts"
import { DownloadDialog } from "./download-dialog.tsx"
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
    <DownloadDialog
      {...{ title, name, url, answer }}
      size={downloadBytes ? `About ${formatBytes(downloadBytes)}` : "Its size is shown as soon as it starts"}
      facts={memoryBytes ? { [place === "GPU" ? "GPU memory" : "Memory"]: `About ${formatBytes(memoryBytes)}` } : {}}
      alternative={
        <Button variant="quiet" onClick={chooseAnother}>
          Choose another model
        </Button>
      }
    >
      {reason}
    </DownloadDialog>
  )
}
