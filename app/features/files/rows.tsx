import { useEffect, useRef, useState, type ReactNode } from "react"
import type { Attachment } from "../../../engine/files/index.ts"
import type { Preview } from "../../../engine/notebook/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import { attach, remove, rename } from "../../stores/files/changes.ts"
import { readPreview } from "../../stores/workspace/reader.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { DataTable } from "../../ui/data-table.tsx"
import { chooseFiles, downloadAs } from "../../ui/files.ts"
import { formatBytes } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { RenameField } from "../../ui/rename-field.tsx"

/** Makes changes in turn, and shows why any of them failed. */
export type TryChanges = (...changes: (() => unknown)[]) => Promise<void>

interface FileRowProps {
  file: Attachment
  isShown: boolean
  onToggle: () => void
  attempt: TryChanges
}

export function FileRow({ file, isShown, onToggle, attempt }: FileRowProps): ReactNode {
  const { name, content } = file
  const [renaming, setRenaming] = useState(false)
  const renameButton = useRef<HTMLButtonElement>(null)
  return (
    <li>
      <div className="files-row">
        {renaming ? (
          <RenameField
            label="New name"
            value={name}
            nextFocus={renameButton}
            onDone={(newName) => {
              setRenaming(false)
              void attempt(() => rename(file, newName))
            }}
          />
        ) : (
          <button type="button" className="files-name" aria-expanded={isShown} onClick={onToggle}>
            <Icon name={isShown ? "chevron-down" : "chevron-right"} />
            <code>{name}</code>
            <small className="muted">{formatBytes(content.size)}</small>
          </button>
        )}
        <IconButton ref={renameButton} icon="edit" label={`Rename ${name}`} onClick={() => setRenaming(true)} />
        <IconButton icon="upload" label={`Replace ${name}`} onClick={() => void chooseFor(name, attempt)} />
        <IconButton icon="download" label={`Download ${name}`} onClick={() => downloadAs(name, content)} />
        <IconButton icon="trash" label={`Remove ${name}`} onClick={() => void attempt(() => remove(file))} />
      </div>
      {isShown && (
        <div className="files-preview">
          <FilePreview key={file.hash} file={file} />
        </div>
      )}
    </li>
  )
}

export function MissingRow({ name, attempt }: { name: string; attempt: TryChanges }): ReactNode {
  return (
    <li className="files-row">
      <div className="files-name" data-tone="warning">
        <Icon name="alert" />
        <code>{name}</code>
        <small className="badge">Not attached</small>
      </div>
      <Button size="small" aria-label={`Choose a file for ${name}`} onClick={() => void chooseFor(name, attempt)}>
        Choose
      </Button>
    </li>
  )
}

/** The chosen file takes this name, whatever its own. */
async function chooseFor(name: string, attempt: TryChanges): Promise<void> {
  const [chosen] = await chooseFiles({})
  if (chosen) await attempt(() => attach(name, chosen))
}

function FilePreview({ file: { name, content } }: { file: Attachment }): ReactNode {
  const [preview, setPreview] = useState<Preview | string>("Reading…")
  useEffect(() => {
    readPreview(content, name).then(setPreview, (error) => setPreview(`There is no preview. ${messageOf(error)}`))
  }, [content, name])

  if (typeof preview === "string") return <p className="muted">{preview}</p>
  if ("table" in preview) return <DataTable table={preview.table} label={`The rows of ${name}`} />
  return (
    <>
      {preview.problem && <Alert tone="warning">{preview.problem}</Alert>}
      <pre tabIndex={0} role="group" aria-label={`The start of ${name}`}>
        {preview.text}
        {preview.isCut && "…"}
      </pre>
    </>
  )
}
