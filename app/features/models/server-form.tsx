import { useId, useState, type FormEvent, type ReactNode } from "react"
import { DEFAULT_BUDGET } from "../../../engine/models/index.ts"
import type { ServerKind } from "../../../engine/remote/index.ts"
import { loadModel } from "../../stores/models/lifecycle.ts"
import { ADDRESS_RULE, parseServer } from "../../stores/models/settings.ts"
import { changeSettings, chooseModel, useModels } from "../../stores/models/store.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"

const KIND_LABELS: Record<ServerKind, string> = {
  "llama.cpp": "llama.cpp",
  vllm: "vLLM",
  ollama: "Ollama",
  openai: "Chat only, like OpenAI",
}

export function ServerForm({ atContext }: { atContext?: boolean }): ReactNode {
  const server = useModels((state) => state.settings.server)
  const isChosen = useModels((state) => state.settings.choice?.kind === "server")
  const [isRefused, setRefused] = useState(false)
  const [isSubmitted, setSubmitted] = useState(false)
  const [forgotten, setForgotten] = useState(0)
  const [startsOpen] = useState(isChosen)
  const ruleId = useId()

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault()
    const form = new FormData(event.currentTarget)
    const field = (name: string): string => (form.get(name) as string).trim()
    const model = field("model")
    const settings = parseServer({
      url: field("url"),
      key: field("key"),
      model,
      serverKind: field("kind"),
      serverContext: Number(field("context")),
      budget: Number(field("budget")),
    })
    setRefused(!settings)
    setSubmitted(Boolean(settings))
    if (!settings) return
    changeSettings({ server: settings })
    chooseModel({ kind: "server", name: model })
    // A failure shows as the status.
    loadModel().catch(() => {})
  }

  function forget(): void {
    changeSettings({ server: undefined })
    // A new form is an empty one.
    setForgotten(forgotten + 1)
    if (isChosen) chooseModel(undefined)
  }

  return (
    <details className="model-section" open={startsOpen}>
      <summary>A bigger model, on a server</summary>
      <p className="muted">
        OpenAI, llama.cpp, vLLM, Ollama or another server with their API. Prompts go to that address. The key stays in
        this browser, and no notebook can read it.
      </p>
      <form key={forgotten} className="server-form" onSubmit={submit}>
        <label className="field">
          Address
          <input
            className="input"
            name="url"
            required
            inputMode="url"
            autoCapitalize="off"
            aria-invalid={isRefused}
            aria-describedby={isRefused ? ruleId : undefined}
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
          <input className="input" name="model" autoCapitalize="off" defaultValue={server?.model} />
        </label>
        <label className="field">
          Kind of server
          <select className="input" name="kind" defaultValue={server?.serverKind}>
            <option value="">As the server says</option>
            {Object.entries(KIND_LABELS).map(([kind, label]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <label className="field">
          Context in tokens, if it does not say
          <input
            className="input"
            name="context"
            type="number"
            min={1}
            data-autofocus={atContext || undefined}
            defaultValue={server?.serverContext}
          />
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
      </form>
      {isRefused && (
        <div id={ruleId} ref={bringIntoView}>
          <Alert tone="danger">Give {ADDRESS_RULE}.</Alert>
        </div>
      )}
      {isSubmitted && isChosen && <Connection />}
    </details>
  )
}

/** The top of the dialog says the same, but from here it is out of sight. */
function Connection(): ReactNode {
  const status = useModels((state) => state.status)
  return (
    <div key={status.phase} ref={bringIntoView}>
      {status.phase === "loading" && <Alert>Connecting…</Alert>}
      {status.phase === "ready" && <Alert tone="success">Connected. {status.detail}</Alert>}
      {status.phase === "failed" && <Alert tone="danger">{status.message}</Alert>}
    </div>
  )
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" })
}
