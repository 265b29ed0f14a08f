import { useRef, useState, type ReactNode } from "react"
import { MAX_TITLE_LENGTH, nameOf } from "../../stores/notebook/contents.ts"
import type { Stored } from "../../stores/storage/database.ts"
import { addressOf, useSession } from "../../stores/storage/session.ts"
import { Button, IconButton } from "../../ui/button.tsx"
import { formatCount, formatDate } from "../../ui/format.ts"
import { RenameField } from "../../ui/rename-field.tsx"
import { takeFocus } from "../../ui/take-focus.ts"
import type { Deleted } from "./actions.ts"

interface RowActions {
  onDownload: () => void
  onDelete: () => void
}

interface NotebookRowProps extends RowActions {
  stored: Stored
  onOpen: () => void
  onRename: (title: string) => void
  onDuplicate: () => void
}

export function NotebookRow({
  stored,
  onOpen,
  onRename,
  onDuplicate,
  onDownload,
  onDelete,
}: NotebookRowProps): ReactNode {
  const { id, notebook, updatedAt } = stored
  const isOpen = useSession((session) => session.id === id)
  const [renaming, setRenaming] = useState(false)
  const renameButton = useRef<HTMLButtonElement>(null)
  const title = nameOf(notebook)

  return (
    <li className="library-row">
      {renaming ? (
        <RenameField
          label="New title"
          value={notebook.title}
          maxLength={MAX_TITLE_LENGTH}
          nextFocus={renameButton}
          onDone={(newTitle) => {
            setRenaming(false)
            if (newTitle !== notebook.title) onRename(newTitle.trim())
          }}
        />
      ) : (
        <a href={addressOf(id)} aria-current={isOpen || undefined} onClick={onOpen}>
          <strong>{title}</strong>
          <span className="muted">
            {isOpen && "Open · "}
            {formatCount(notebook.cells.length, "cell")} · {formatDate(updatedAt)}
          </span>
        </a>
      )}
      <IconButton ref={renameButton} icon="edit" label={`Rename ${title}`} onClick={() => setRenaming(true)} />
      <IconButton icon="copy" label={`Duplicate ${title}`} onClick={onDuplicate} />
      <IconButton icon="download" label={`Download ${title}`} onClick={onDownload} />
      <IconButton icon="trash" label={`Delete ${title}`} onClick={onDelete} />
    </li>
  )
}

export function UnreadableRow({ problem, onDownload, onDelete }: RowActions & { problem: string }): ReactNode {
  return (
    <li className="library-row">
      <div>
        <strong>Unreadable notebook</strong>
        <span className="muted">{problem}</span>
      </div>
      <IconButton icon="download" label="Download its record" onClick={onDownload} />
      <IconButton icon="trash" label="Delete its record" onClick={onDelete} />
    </li>
  )
}

export function DeletedList({ deleted, onUndo }: { deleted: Deleted[]; onUndo: (each: Deleted) => void }): ReactNode {
  return (
    <section className="undo-list" aria-label="Deleted notebooks">
      {deleted.map((each, index) => (
        <p key={each.id}>
          <span>Deleted “{each.title}”.</span>
          <Button
            size="small"
            ref={index === 0 ? takeFocus : undefined}
            aria-label={`Undo deleting ${each.title}`}
            onClick={() => onUndo(each)}
          >
            Undo
          </Button>
        </p>
      ))}
      <small className="muted">A deletion can be undone until this tab is closed or reloaded.</small>
    </section>
  )
}
