import "./save-status.css"
import type { ReactNode } from "react"
import { keep, takeOver, useSession } from "../../stores/storage/session.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { downloadOpenNotebook } from "./commands.ts"

const WORDS = { draft: "", saving: "Saving…", saved: "Saved", failed: "Not saved", elsewhere: "Read-only" }
const FAILURES = {
  text: "Your changes are not being saved.",
  files: "The notebook is saved, but its latest files and outputs are not.",
  outputs: "The notebook is saved, but its outputs are not.",
}

/** A word in the header. It is no live region, since it changes at every keystroke: a failure has an alert. */
export function SaveStatus(): ReactNode {
  const state = useSession((session) => session.state)
  const isOriginal = state.phase === "draft" && state.origin !== "new"
  return (
    <span
      className={isOriginal ? "save-status badge" : "save-status"}
      data-testid="save-status"
      data-phase={state.phase}
      title={isOriginal ? "Your first edit or run makes a copy of your own." : "Notebooks are kept in this browser."}
    >
      {isOriginal ? "Original · saves when used" : WORDS[state.phase]}
    </span>
  )
}

/** What the person must know about the open notebook, above it. */
export function StorageNotices(): ReactNode {
  const { state, problem } = useSession()
  return (
    <>
      {problem && (
        <Alert
          tone="danger"
          actions={
            <IconButton
              size="small"
              icon="close"
              label="Dismiss"
              onClick={() => useSession.setState({ problem: undefined })}
            />
          }
        >
          {problem}
        </Alert>
      )}
      {state.phase === "failed" && (
        <Alert
          tone="danger"
          actions={
            <>
              <Button size="small" icon="download" onClick={downloadOpenNotebook}>
                Download the notebook
              </Button>
              <Button size="small" onClick={() => void keep()}>
                Try again
              </Button>
            </>
          }
        >
          {FAILURES[state.at]} {state.reason}
        </Alert>
      )}
      {state.phase === "elsewhere" && (
        <Alert
          actions={
            <Button size="small" icon="edit" onClick={() => void takeOver()}>
              Take over
            </Button>
          }
        >
          This notebook is open in another tab, so it is read-only here.
        </Alert>
      )}
    </>
  )
}
