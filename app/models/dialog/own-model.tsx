import { useRef, type ReactNode } from "react"
import { isHubName } from "../../../engine/models/hub/address.ts"
import { Button } from "../../ui/button.tsx"
import { ADDRESS_RULE, isAddress } from "../settings.ts"
import { chooseFolder, chooseModel, useModels } from "../store.ts"
import { TextSetting } from "./text-setting.tsx"

export function OwnModel(): ReactNode {
  const folderField = useRef<HTMLInputElement>(null)
  const title = useModels(({ selection }) => selection?.title)
  return (
    <details className="model-section">
      <summary>Another model, on the CPU</summary>
      <p className="muted">A Llama, Qwen2 or Qwen3 model in safetensors, with its config.json and tokenizer.json.</p>
      <TextSetting label="Hub name or address" placeholder="owner/model" action="Use" apply={applyName} />
      <Button icon="file" onClick={() => folderField.current!.click()}>
        Open a folder
      </Button>
      <input
        ref={folderField}
        type="file"
        hidden
        {...{ webkitdirectory: "" }}
        onChange={({ target }) => {
          const files = [...target.files!]
          if (files.length > 0) chooseFolder({ name: files[0].webkitRelativePath.split("/")[0], files })
          target.value = ""
        }}
      />
      <p className="muted" role="status">
        The next run uses {title}.
      </p>
    </details>
  )
}

function applyName(name: string): string | void {
  if (!isHubName(name) && !isAddress(name)) return `Give a name such as Qwen/Qwen3-0.6B, or ${ADDRESS_RULE}.`
  chooseModel({ kind: "cpu", name })
}
