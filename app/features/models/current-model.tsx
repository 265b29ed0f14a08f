import type { ReactNode } from "react"
import type { GpuSupport } from "../../stores/models/gpu-support.ts"
import { loadModel, unloadModel } from "../../stores/models/lifecycle.ts"
import { suggestedChoice } from "../../stores/models/selection.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"
import { setModel, useNotebook } from "../../stores/notebook/store.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { formatCount } from "../../ui/format.ts"
import { LoadProgress } from "./load-progress.tsx"

/** The model in use, why it is, and how it is doing. */
export function CurrentModel({ gpu }: { gpu: GpuSupport }): ReactNode {
  const { selection, status, settings, suggestion, folder } = useModels()
  const readOnly = useNotebook((state) => state.readOnly)
  if (!selection) return null
  const suggested = suggestedChoice(suggestion, gpu)
  const isSuggested = (suggested?.name ?? suggestion) === selection.name
  const canSuggest = !readOnly && !isSuggested && suggestedChoice(selection.name, gpu)

  return (
    <section className="model-current" aria-label="Current model">
      <p>
        <strong>{selection.title}</strong> <span className="badge">{selection.place}</span>
      </p>
      <p className="muted">
        {selection.reason}
        {suggestion &&
          !isSuggested &&
          ` This notebook suggests ${suggestion}${suggested ? "" : ", which cannot run here"}.`}
        {status.phase === "ready" &&
          ` It is loaded, with a context of ${formatCount(status.contextLength, "token")}. ${status.detail}`}
      </p>
      {status.phase === "ready" && status.warning && <Alert tone="warning">{status.warning}</Alert>}
      {status.phase === "failed" && <Alert tone="danger">{status.message}</Alert>}
      {status.phase === "loading" && <LoadProgress selection={selection} {...status} />}
      <div className="model-actions">
        {status.phase === "ready" ? (
          <Button size="small" onClick={() => unloadModel("The model was unloaded during this run. Run again.")}>
            Unload
          </Button>
        ) : (
          // A failure shows as the status.
          <Button size="small" onClick={() => void loadModel().catch(() => {})}>
            Load now
          </Button>
        )}
        {(settings.choice ?? folder) && (
          <Button size="small" variant="quiet" onClick={() => chooseModel(undefined)}>
            {suggested && !isSuggested ? "Use the notebook's model" : "Let the page choose"}
          </Button>
        )}
        {canSuggest && (
          <Button size="small" variant="quiet" onClick={() => setModel(selection.name)}>
            Suggest it in this notebook
          </Button>
        )}
      </div>
    </section>
  )
}
