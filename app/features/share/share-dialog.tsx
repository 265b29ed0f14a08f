import "./share.css"
import { useEffect, useMemo, useState, type ReactNode } from "react"
import { totalSize } from "../../../engine/files/index.ts"
import type { Contents } from "../../stores/notebook/contents.ts"
import { formatArchive } from "../../stores/notebook/archive.ts"
import { currentContents } from "../../stores/storage/autosave.ts"
import { downloadNotebook } from "../../stores/storage/download.ts"
import { withModelNamed } from "../../stores/storage/name-model.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { copyText } from "../../ui/clipboard.ts"
import { Dialog } from "../../ui/dialog.tsx"
import { download } from "../../ui/files.ts"
import { formatBytes, formatCount } from "../../ui/format.ts"
import { LoopbackRemark, makeLink, type ShareLink } from "./links.tsx"

/** Discord's limit on a message, the lowest of the common chat apps. */
const CHAT_LENGTH = 2000

/** Copies the link as it opens, and again whenever the link changes. */
export function ShareDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [contents] = useState(() => withModelNamed(currentContents()))
  const [withRuns, setWithRuns] = useState(false)
  const [withFiles, setWithFiles] = useState(false)
  const [{ address, problem, copied }, setLink] = useState<ShareLink & { copied?: boolean }>({})
  const hasRuns = Object.keys(contents.outputs.runs).length > 0
  const { notebook, outputs, files } = contents
  const shared = useMemo<Contents>(
    () => ({ notebook, ...(withRuns && { outputs }), ...(withFiles && { files }) }),
    [notebook, outputs, files, withRuns, withFiles],
  )

  useEffect(() => {
    let wanted = true
    void makeLink(shared).then(async (link) => {
      const done = wanted && link.address !== undefined && (await copyText(link.address))
      if (wanted) setLink({ ...link, copied: done })
    })
    return () => void (wanted = false)
  }, [shared])

  const choosing =
    (set: (checked: boolean) => void) =>
    (checked: boolean): void => {
      setLink({})
      set(checked)
    }
  async function save(): Promise<void> {
    if (withRuns || withFiles) download(notebook.title, "espalier.json", await formatArchive([shared]))
    else downloadNotebook(contents)
  }
  const asFile = (
    <Button size="small" icon="download" onClick={() => void save()}>
      Download a file
    </Button>
  )

  return (
    <Dialog title="Share" onClose={onClose}>
      <div className="share">
        <p className="muted">
          The link holds the whole notebook, and no server stores it. Opening it runs nothing.
          <LoopbackRemark />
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
        <Choice
          label="Include the recorded run"
          checked={withRuns}
          disabled={!hasRuns}
          onChange={choosing(setWithRuns)}
        >
          {hasRuns
            ? "Every token can be inspected with no model. Your inputs, answers and search results go with it."
            : "Nothing has run yet."}
          {hasRuns && files.length > 0 && " So does whatever the run shows of your files."}
        </Choice>
        {files.length > 0 && (
          <Choice label="Include the files" checked={withFiles} onChange={choosing(setWithFiles)}>
            {files.length > 1 ? formatCount(files.length, "file") : files[0].name}, {formatBytes(totalSize(files))}.
            Otherwise the link says what to drop in.
          </Choice>
        )}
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

interface ChoiceProps {
  label: string
  checked: boolean
  disabled?: boolean
  onChange: (checked: boolean) => void
  children: ReactNode
}

function Choice({ label, onChange, children, ...state }: ChoiceProps): ReactNode {
  return (
    <label className="share-choice">
      <input type="checkbox" {...state} onChange={({ target }) => onChange(target.checked)} />
      {label}
      <span className="muted">{children}</span>
    </label>
  )
}
