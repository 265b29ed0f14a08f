import "./share.css"
import { useEffect, useState, type ReactNode } from "react"
import { messageOf } from "../../../engine/run/index.ts"
import type { Contents } from "../../stores/notebook/contents.ts"
import { formatArchive } from "../../stores/storage/archive.ts"
import { currentContents } from "../../stores/storage/autosave.ts"
import { downloadNotebook } from "../../stores/storage/download.ts"
import { MAX_LINK_LENGTH, writeLink } from "../../stores/storage/link.ts"
import { withModelNamed } from "../../stores/storage/name-model.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { copyText } from "../../ui/clipboard.ts"
import { Dialog } from "../../ui/dialog.tsx"
import { download } from "../../ui/files.ts"
import { formatCount } from "../../ui/format.ts"

/** Discord's limit on a message, the lowest of the common chat apps. */
const CHAT_LENGTH = 2000
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/

interface ShareLink {
  address?: string
  problem?: string
  copied?: boolean
}

/** Copies the link as it opens, and again whenever the link changes. */
export function ShareDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [contents] = useState(() => withModelNamed(currentContents()))
  const [withRuns, setWithRuns] = useState(false)
  const [{ address, problem, copied }, setLink] = useState<ShareLink>({})
  const hasRuns = Object.keys(contents.outputs.runs).length > 0

  useEffect(() => {
    let wanted = true
    void makeLink(withRuns ? contents : { notebook: contents.notebook }).then(async (link) => {
      const done = wanted && link.address !== undefined && (await copyText(link.address))
      if (wanted) setLink({ ...link, copied: done })
    })
    return () => void (wanted = false)
  }, [contents, withRuns])

  function save(): void {
    if (withRuns) download(contents.notebook.title, "espalier.json", formatArchive([contents]))
    else downloadNotebook(contents)
  }
  const asFile = (
    <Button size="small" icon="download" onClick={save}>
      Download a file
    </Button>
  )

  return (
    <Dialog title="Share" onClose={onClose}>
      <div className="share">
        <p className="muted">
          The link holds the whole notebook, and no server stores it. Opening it runs nothing.
          {LOOPBACK.test(location.hostname) &&
            ` This one opens only on a machine that serves Espalier at ${location.host}.`}
        </p>
        <div className="share-link">
          <input
            className="input"
            aria-label="Link"
            readOnly
            value={address ?? ""}
            onFocus={(event) => event.target.select()}
          />
          <Button
            variant="primary"
            icon={copied ? "check" : "copy"}
            data-autofocus
            onClick={() => address && void copyText(address).then((done) => setLink({ address, copied: done }))}
          >
            Copy link
          </Button>
        </div>
        <p className="share-status muted" role="status">
          {address && `${copied ? "Copied" : "Not copied yet"} · ${formatCount(address.length, "character")}`}
        </p>
        <label className="share-runs">
          <input
            type="checkbox"
            checked={withRuns}
            disabled={!hasRuns}
            onChange={({ target }) => {
              setLink({})
              setWithRuns(target.checked)
            }}
          />
          Include the recorded run
          <span className="muted">
            {hasRuns
              ? "Every token can be inspected with no model. Your inputs, answers and search results go with it."
              : "Nothing has run yet."}
          </span>
        </label>
        {problem && (
          <Alert tone="danger" actions={asFile}>
            {problem}
          </Alert>
        )}
        {address && address.length > CHAT_LENGTH && (
          <Alert tone="warning" actions={asFile}>
            Too long for some chats.
          </Alert>
        )}
      </div>
    </Dialog>
  )
}

async function makeLink(contents: Contents): Promise<ShareLink> {
  try {
    const address = `${location.origin}${location.pathname}#${await writeLink(contents)}`
    if (address.length <= MAX_LINK_LENGTH) return { address }
    return {
      problem: `The link would have ${formatCount(address.length, "character")}, more than browsers open.`,
    }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}
