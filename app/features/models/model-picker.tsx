import "./model-picker.css"
import { lazy, useEffect, type ReactNode } from "react"
import { currentSelection, useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { showDialog } from "../../ui/dialog-host.tsx"

const ModelDialog = lazy(async () => ({ default: (await import("./model-dialog.tsx")).ModelDialog }))

const PHASES = { idle: "not loaded", asking: "not loaded", loading: "loading", ready: "loaded", failed: "failed" }

export function showModelDialog(): void {
  showDialog(ModelDialog)
}

/** The remedy for a full context. */
export function showContextSetting(): void {
  showDialog(({ onClose }) => <ModelDialog atContext onClose={onClose} />)
}

/** Names the model and its back end, and opens the dialog that changes them. */
export function ModelPicker(): ReactNode {
  const selection = useModels((state) => state.selection)
  const phase = useModels((state) => state.status.phase)
  useEffect(() => void currentSelection(), [])

  return (
    <Button
      variant="quiet"
      icon={phase === "failed" ? "alert" : "chip"}
      className="model-picker"
      data-testid="model-picker"
      data-phase={phase}
      aria-haspopup="dialog"
      aria-label={selection ? `Model: ${selection.title} ${selection.place}, ${PHASES[phase]}` : "Model"}
      title={selection?.reason}
      onClick={showModelDialog}
    >
      <span className="model-picker-name">{selection?.title ?? "Model"}</span>{" "}
      {selection && (
        <span className="badge" data-tone={phase === "ready" ? "success" : undefined}>
          {selection.place}
        </span>
      )}
    </Button>
  )
}
