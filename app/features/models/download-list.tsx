import { useEffect, useRef, useState, type ReactNode } from "react"
import { messageOf } from "../../../engine/run/index.ts"
import { listDownloads, type Download } from "../../stores/models/downloads.ts"
import { removeModel } from "../../stores/models/lifecycle.ts"
import { titleOf } from "../../stores/models/selection.ts"
import { useModels } from "../../stores/models/store.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { formatBytes } from "../../ui/format.ts"

/** What is stored in this browser, and a way to free it. */
export function DownloadList(): ReactNode {
  const phase = useModels((state) => state.status.phase)
  const [downloads, setDownloads] = useState<Download[]>()
  const [problem, setProblem] = useState<string>()
  const heading = useRef<HTMLElement>(null)
  const complain = (error: unknown): void => setProblem(`This browser's storage cannot be read: ${messageOf(error)}`)

  useEffect(() => {
    let current = true
    listDownloads().then((found) => current && setDownloads(found), complain)
    return () => void (current = false)
  }, [phase])

  async function remove(url: string): Promise<void> {
    await removeModel(url)
    setDownloads(await listDownloads())
    // The button that had the focus is gone.
    heading.current?.focus()
  }

  const total = downloads?.reduce((sum, { bytes }) => sum + bytes, 0)
  return (
    <details className="model-section">
      <summary ref={heading}>
        Downloads {Boolean(total) && <span className="muted">{formatBytes(total!)}</span>}
      </summary>
      {problem && <Alert tone="danger">{problem}</Alert>}
      {downloads?.length === 0 && <p className="muted">No model is stored in this browser.</p>}
      <ul className="model-downloads">
        {downloads?.map(({ url, bytes, complete }) => (
          <li key={url}>
            <span>
              {titleOf(url)}{" "}
              <small className="muted">
                {complete ? "From" : "Unfinished, from"} {new URL(url).host}
              </small>
            </span>
            {formatBytes(bytes)}
            <Button size="small" aria-label={`Remove ${titleOf(url)}`} onClick={() => void remove(url).catch(complain)}>
              Remove
            </Button>
          </li>
        ))}
      </ul>
    </details>
  )
}
