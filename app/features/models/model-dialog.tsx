import "./model-dialog.css"
import type { ReactNode } from "react"
import { useModels } from "../../stores/models/store.ts"
import { Dialog } from "../../ui/dialog.tsx"
import { CurrentModel } from "./current-model.tsx"
import { DownloadList } from "./download-list.tsx"
import { MachineTest } from "./machine-test.tsx"
import { ModelList } from "./model-list.tsx"
import { OwnGpuModel } from "./own-gpu-model.tsx"
import { OwnModel } from "./own-model.tsx"
import { ServerForm } from "./server-form.tsx"
import { SettingsForm } from "./settings-form.tsx"

interface ModelDialogProps {
  /** Opens at the field for the context's length. */
  atContext?: boolean
  onClose: () => void
}

export function ModelDialog({ atContext, onClose }: ModelDialogProps): ReactNode {
  const isServer = useModels((state) => state.settings.choice?.kind === "server")
  const gpu = useModels((state) => state.gpu)
  return (
    <Dialog title="Models" onClose={onClose} wide>
      {gpu && (
        <div className="model-dialog">
          <CurrentModel gpu={gpu} />
          <ModelList gpu={gpu} />
          {!gpu.obstacle && <OwnGpuModel />}
          <OwnModel />
          <ServerForm atContext={atContext && isServer} />
          <DownloadList />
          <SettingsForm atContext={atContext && !isServer} />
          <MachineTest gpu={gpu} />
        </div>
      )}
    </Dialog>
  )
}
