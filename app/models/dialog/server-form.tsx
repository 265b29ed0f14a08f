import { useState, type FormEvent, type ReactNode } from "react"
import { DEFAULT_BUDGET } from "../../../engine/remote/budget.ts"
import { Button } from "../../ui/button.tsx"
import { loadModel } from "../lifecycle.ts"
import { ADDRESS_RULE, parseServer } from "../settings.ts"
import { changeSettings, chooseModel, useModels } from "../store.ts"

export function ServerForm(): ReactNode {
  const server = useModels((state) => state.settings.server)
  const isChosen = useModels((state) => state.settings.choice?.kind === "server")
  const [problem, setProblem] = useState<string>()

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    const [url, key, model, budget] = ["url", "key", "model", "budget"].map((name) => (form.get(name) as string).trim())
    const settings = parseServer({ url, key, model, budget: Number(budget) })
    setProblem(settings ? undefined : `Give ${ADDRESS_RULE}.`)
    if (!settings) return
    changeSettings({ server: settings })
    chooseModel({ kind: "server", name: model })
    // A failure shows as the status.
    loadModel().catch(() => {})
  }

  function forget(): void {
    changeSettings({ server: undefined })
    if (isChosen) chooseModel(undefined)
  }

  return (
    <details className="model-section" open={isChosen || undefined}>
      <summary>A bigger model, on a server</summary>
      <p className="muted">
        OpenAI, llama.cpp, vLLM, Ollama or another server with their API. Prompts go to that address. The key stays in
        this browser, and no notebook can read it.
      </p>
      <form key={server ? "saved" : "new"} className="server-form" onSubmit={submit}>
        <label className="field">
          Address
          <input
            className="input"
            name="url"
            required
            defaultValue={server?.url}
            placeholder="http://localhost:8080/v1"
          />
        </label>
        <label className="field">
          Key, if it needs one
          <input className="input" name="key" type="password" autoComplete="off" defaultValue={server?.key} />
        </label>
        <label className="field">
          Model, if it has several
          <input className="input" name="model" spellCheck={false} defaultValue={server?.model} />
        </label>
        <label className="field">
          Budget for one run of a cell, in tokens
          <input
            className="input"
            name="budget"
            type="number"
            required
            min={1}
            defaultValue={server?.budget ?? DEFAULT_BUDGET}
          />
        </label>
        <div className="model-actions">
          <Button type="submit">Use this server</Button>
          {server && (
            <Button variant="quiet" onClick={forget}>
              Forget address and key
            </Button>
          )}
        </div>
        {problem && <small role="alert">{problem}</small>}
      </form>
    </details>
  )
}
