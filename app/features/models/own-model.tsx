import type { ReactNode } from "react"
import { isHubName } from "../../../engine/models/index.ts"
import { ADDRESS_RULE, isAddress } from "../../stores/models/settings.ts"
import { chooseFolder, chooseModel, useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { chooseFiles } from "../../ui/files.ts"
import { TextSetting } from "./text-setting.tsx"

export function OwnModel(): ReactNode {
  const title = useModels(({ selection }) => selection?.title)
  return (
    <details className="model-section">
      <summary>Another model, on the CPU</summary>
      <p className="muted">A Llama, Qwen2 or Qwen3 model in safetensors, with its config.json and tokenizer.json.</p>
      <TextSetting label="Hub name or address" placeholder="owner/model" action="Use" apply={applyName} />
      <Button icon="file" onClick={() => void openFolder()}>
        Open a folder
      </Button>
      <p className="muted" role="status">
        The next run uses {title}.
      </p>
    </details>
  )
}

async function openFolder(): Promise<void> {
  const files = await chooseFiles({ webkitdirectory: true })
  if (files.length > 0) chooseFolder({ name: files[0].webkitRelativePath.split("/")[0], files })
}

function applyName(name: string): string | void {
  if (!isHubName(name) && !isAddress(name)) return `Give a name such as Qwen/Qwen3-0.6B, or ${ADDRESS_RULE}.`
  chooseModel({ kind: "cpu", name })
}
