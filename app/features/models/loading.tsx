import "./loading.css"
import type { ReactNode } from "react"
import type { Selection } from "../../stores/models/selection.ts"
import { useModels, type ModelsState } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { formatBytes } from "../../ui/format.ts"
import { DownloadDialog } from "./download-dialog.tsx"
import { LoadProgress } from "./load-progress.tsx"
import { showModelDialog } from "./model-picker.tsx"

export function Loading(): ReactNode {
  const state = useModels()
  const inPhase = (phase: string): Pick<ModelsState, "selection" | "status"> | undefined =>
    [state, ...state.others].find(({ status }) => status.phase === phase)
  const { status, selection } = inPhase("asking") ?? inPhase("loading") ?? state
  if (!selection) return null
  if (status.phase === "asking")
    return (
      <DownloadQuestion
        key={selection.name}
        selection={selection}
        isChosen={selection === state.selection}
        {...status}
      />
    )
  if (status.phase !== "loading") return null
  return (
    <section className="model-loading" aria-label="Loading the model">
      <LoadProgress selection={selection} {...status} />
    </section>
  )
}

interface QuestionProps {
  selection: Selection
  /** False if a cell names it, and so no other could take its place. */
  isChosen: boolean
  url: string
  answer: (download: boolean) => void
}

function DownloadQuestion({ selection, isChosen, url, answer }: QuestionProps): ReactNode {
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
        isChosen && (
          <Button variant="quiet" onClick={chooseAnother}>
            Choose another model
          </Button>
        )
      }
    >
      {reason}
    </DownloadDialog>
  )
}
