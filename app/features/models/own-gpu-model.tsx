import { useId, useState, type FormEvent, type ReactNode } from "react"
import { findGpuModel, isHubName, OTHER_GPU_MODELS, RECOMMENDED_GPU_MODELS } from "../../../engine/models/index.ts"
import { ADDRESS_RULE, isAddress } from "../../stores/models/settings.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"

const FIELD = { className: "input", required: true, autoCapitalize: "off" }

export function OwnGpuModel(): ReactNode {
  const own = useModels(({ settings: { choice }, folder }) => (choice?.library && !folder ? choice : undefined))
  const title = useModels(({ selection }) => selection?.title)
  const [problem, setProblem] = useState<string>()
  const [startsOpen] = useState(own !== undefined)
  const listId = useId()

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    const [name, library] = ["weights", "library"].map((field) => (form.get(field) as string).trim())
    const found = problemWith(name, library)
    setProblem(found)
    if (!found) chooseModel({ kind: "webllm", name, library })
  }

  return (
    <details className="model-section" open={startsOpen}>
      <summary>Your own weights, on the GPU</summary>
      <p className="muted">
        Weights that MLC has converted. A fine-tune of a listed model takes that model's library. A library is code that
        runs in this page, so give only an address that you trust.
      </p>
      <form className="server-form" onSubmit={submit}>
        <label className="field">
          Weights: a hub name or an address
          <input {...FIELD} name="weights" defaultValue={own?.name} placeholder="owner/model-q4f16_1-MLC" />
        </label>
        <label className="field">
          Library: a listed model or an address
          <input {...FIELD} name="library" defaultValue={own?.library} placeholder="Qwen3-1.7B" list={listId} />
        </label>
        <datalist id={listId}>
          {[...RECOMMENDED_GPU_MODELS, ...OTHER_GPU_MODELS].map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </datalist>
        <div className="model-actions">
          <Button type="submit">Use these weights</Button>
        </div>
      </form>
      {problem && <Alert tone="danger">{problem}</Alert>}
      <p className="muted" role="status">
        {own && !problem && `Runs now use ${title}.`}
      </p>
    </details>
  )
}

function problemWith(weights: string, library: string): string | undefined {
  if (!isHubName(weights) && !isAddress(weights)) return `For the weights, give owner/name or ${ADDRESS_RULE}.`
  if (!findGpuModel(library) && !isAddress(library)) return `For the library, give a listed model or ${ADDRESS_RULE}.`
  return undefined
}
