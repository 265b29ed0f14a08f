import "./loading.css"
import { Fragment, type KeyboardEvent, type ReactNode } from "react"
import { Button } from "../../ui/button.tsx"
import { Dialog } from "../../ui/dialog.tsx"

interface DownloadProps {
  title: string
  name: string
  url: string
  size: string
  /** More about the model, by label. */
  facts?: Record<string, string>
  /** A button beside yes and no. */
  alternative?: ReactNode
  answer: (download: boolean) => void
  /** Why it is this model. */
  children: ReactNode
}

/** The question before a model's download. */
export function DownloadDialog(props: DownloadProps): ReactNode {
  const { title, name, url, size, facts, alternative, answer, children } = props
  return (
    <Dialog
      title={`Download ${title}?`}
      onClose={() => answer(false)}
      actions={
        <>
          {alternative}
          <Button onClick={() => answer(false)}>Not now</Button>
          <Button variant="primary" data-autofocus onKeyDown={ignoreRunKeys} onClick={() => answer(true)}>
            Download
          </Button>
        </>
      }
    >
      <p>The model runs on this machine, so your text stays here. It is downloaded once and kept in this browser.</p>
      <dl className="model-facts">
        {Object.entries({ Model: name, From: new URL(url).host, Download: size, ...facts }).map(([label, fact]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{fact}</dd>
          </Fragment>
        ))}
      </dl>
      <p className="muted">{children}</p>
    </Dialog>
  )
}

/** Someone who is stepping through cells with Shift+Enter has not agreed to a download. */
function ignoreRunKeys(event: KeyboardEvent): void {
  if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey || event.altKey))
    event.preventDefault()
}
