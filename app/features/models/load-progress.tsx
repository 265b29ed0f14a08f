import "./loading.css"
import type { ReactNode } from "react"
import type { Selection } from "../../stores/models/selection.ts"
import type { Progress } from "../../stores/models/worker/protocol.ts"
import { Button } from "../../ui/button.tsx"
import { formatBytes } from "../../ui/format.ts"

interface LoadProgressProps {
  selection: Selection
  progress?: Progress
  cancel: () => void
}

export function LoadProgress({ selection, progress, cancel }: LoadProgressProps): ReactNode {
  const { phase, loaded = 0, total = 0 } = progress ?? {}
  const label = `${phase === "download" ? "Downloading" : "Loading"} ${selection.title}`
  const finishing = phase === "prepare" && loaded === total
  const amount = total ? `${formatBytes(loaded)} of ${formatBytes(total)}` : loaded ? formatBytes(loaded) : "Starting"
  return (
    <div className="model-progress">
      <span role="status">{label}</span>
      <span className="muted">{finishing ? "Starting the model" : amount}</span>
      <progress aria-label={label} value={total ? loaded : undefined} max={total || undefined} />
      <Button size="small" onClick={cancel}>
        Cancel
      </Button>
    </div>
  )
}
