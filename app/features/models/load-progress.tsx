import "./loading.css"
import { useEffect, useState, type ReactNode } from "react"
import type { Selection } from "../../stores/models/selection.ts"
import type { LoadingProgress } from "../../stores/models/worker/protocol.ts"
import { Button } from "../../ui/button.tsx"
import { formatBytes } from "../../ui/format.ts"

interface LoadProgressProps {
  selection: Selection
  progress?: LoadingProgress
  cancel: () => void
}

/** A download that has been silent for so long is said to be. */
const STALL_SECONDS = 5

export function LoadProgress({ selection, progress, cancel }: LoadProgressProps): ReactNode {
  const { phase, loaded = 0, total = 0 } = progress ?? {}
  const label = `${phase === "download" ? "Downloading" : "Loading"} ${selection.title}`
  const finishing = phase === "prepare" && loaded === total
  const amount = total ? `${formatBytes(loaded)} of ${formatBytes(total)}` : loaded ? formatBytes(loaded) : "Starting"
  const silence = useSecondsSince(loaded)
  return (
    <div className="model-progress">
      <span role="status">{label}</span>
      <span className="muted">{finishing ? "Starting the model" : amount}</span>
      <progress aria-label={label} value={total ? loaded : undefined} max={total || undefined} />
      <Button size="small" onClick={cancel}>
        Cancel
      </Button>
      {phase === "download" && (loaded < total || !total) && silence >= STALL_SECONDS && (
        <span className="model-stalled">Nothing has arrived for {silence} seconds. Check the connection.</span>
      )}
    </div>
  )
}

/** How long `value` has stayed the same. */
function useSecondsSince(value: number): number {
  const [counted, setCounted] = useState({ value, seconds: 0 })
  useEffect(() => {
    let seconds = 0
    const timer = setInterval(() => setCounted({ value, seconds: ++seconds }), 1000)
    return () => clearInterval(timer)
  }, [value])
  return counted.value === value ? counted.seconds : 0
}
