import "../export/recorded-cell.css"
import "./share.css"
import { useMemo, useState, type ReactNode } from "react"
import { notebookModule, type Target } from "../../../engine/module/index.ts"
import type { Notebook } from "../../../engine/notebook/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import { currentContents } from "../../stores/storage/autosave.ts"
import { withModelNamed } from "../../stores/storage/name-model.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { download, fileNameOf } from "../../ui/files.ts"
import { Highlighted } from "../editor/highlighted.tsx"
import { LANGUAGES } from "../editor/languages/index.ts"
import { CopyButton } from "./copy-button.tsx"

const TARGETS: Record<Target, { label: string; ending: string }> = {
  node: { label: "Node", ending: "node.ts" },
  worker: { label: "A browser, in a worker", ending: "worker.ts" },
}

/** The notebook as a module, to copy or download. */
export function ModuleDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [{ notebook, files }] = useState(() => withModelNamed(currentContents()))
  const [target, setTarget] = useState<Target>("node")
  const { code, problem } = useMemo(() => moduleOf(notebook, target), [notebook, target])
  const actions = code && (
    <>
      <Button icon="download" onClick={() => download(notebook.title, TARGETS[target].ending, code)}>
        Download
      </Button>
      <CopyButton text={code}>Copy code</CopyButton>
    </>
  )
  return (
    <Dialog title="Use this in your app" wide actions={actions} onClose={onClose}>
      <div className="share">
        <p className="muted">
          The cells as one function of their inputs. It needs the <code>espalier</code> package
          {files.length > 0 && ", and a copy of the notebook's files"}.
        </p>
        <label className="share-row">
          For
          <select className="input" value={target} onChange={(event) => setTarget(event.target.value as Target)}>
            {Object.entries(TARGETS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
        {problem && <Alert tone="danger">{problem}</Alert>}
        {code && (
          <pre className="recorded-source share-module" role="group" aria-label="Module" tabIndex={0}>
            <Highlighted source={code} syntax={LANGUAGES.code.syntax} />
          </pre>
        )}
      </div>
    </Dialog>
  )
}

function moduleOf(notebook: Notebook, target: Target): { code?: string; problem?: string } {
  try {
    return { code: notebookModule(notebook, target, fileNameOf(notebook.title, TARGETS[target].ending)) }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}
