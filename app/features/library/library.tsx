import "./library.css"
import { useEffect, useRef, useState, type ReactNode } from "react"
import { nameOf } from "../../stores/notebook/contents.ts"
import {
  explainFailure,
  listNotebooks,
  withContents,
  type Stored,
  type Unreadable,
} from "../../stores/storage/database.ts"
import { downloadNotebook } from "../../stores/storage/download.ts"
import { exportAll, importFiles, openFiles, type Report } from "../../stores/storage/files.ts"
import { flush } from "../../stores/storage/session.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { useDrops } from "../../ui/drops.ts"
import { download } from "../../ui/files.ts"
import { duplicate, remove, rename, restore, useDeleted, type Deleted } from "./actions.ts"
import { DeletedList, NotebookRow, UnreadableRow } from "./rows.tsx"

interface Listing extends Report {
  notebooks?: Stored[]
  unreadable?: Unreadable[]
}

/** The notebooks that this browser keeps. */
export function Library({ onClose }: { onClose: () => void }): ReactNode {
  const [{ notebooks, unreadable = [], done, problem }, setListing] = useState<Listing>({})
  const deleted = useDeleted()
  const [query, setQuery] = useState("")
  const search = useRef<HTMLInputElement>(null)
  useEffect(() => void list().then(setListing), [])

  /** Does something, and then shows how it went and the list as it is now. */
  function act(work: () => Promise<Report | void>): void {
    void work()
      .catch((error: unknown): Report => ({ problem: explainFailure(error) }))
      .then(async (report) =>
        report?.opened && !report.problem ? onClose() : setListing({ ...(await list()), ...report }),
      )
  }
  useDrops((files) => act(() => openFiles(files)))
  const onUndo = (each: Deleted): void =>
    act(async () => {
      await restore(each)
      search.current?.focus()
    })

  const found = notebooks?.filter((stored) => matches(stored, query)) ?? []
  return (
    <Dialog
      title="Notebooks"
      wide
      onClose={onClose}
      actions={
        <>
          <Button icon="upload" onClick={() => act(importFiles)}>
            Import
          </Button>
          <Button icon="download" disabled={!notebooks?.length} onClick={() => act(exportAll)}>
            Export all
          </Button>
          <Button
            variant="primary"
            icon="plus"
            onClick={() => {
              location.assign("#new")
              onClose()
            }}
          >
            New notebook
          </Button>
        </>
      }
    >
      <div className="library">
        <input
          ref={search}
          className="input"
          aria-label="Search notebooks"
          placeholder="Search titles and cells"
          data-autofocus
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
        {problem && <Alert tone="danger">{problem}</Alert>}
        {done && <Alert tone="success">{done}</Alert>}
        {deleted.length > 0 && <DeletedList deleted={deleted} onUndo={onUndo} />}
        <ul className="library-list">
          {found.map((stored) => (
            <NotebookRow
              key={stored.id}
              stored={stored}
              onOpen={onClose}
              onRename={(title) => act(() => rename(stored.id, title))}
              onDuplicate={() => act(() => duplicate(stored.id))}
              onDownload={() => void withContents(stored).then(downloadNotebook)}
              onDelete={() => act(() => remove(stored.id, nameOf(stored.notebook)))}
            />
          ))}
          {unreadable.map(({ id, problem: why, record }) => (
            <UnreadableRow
              key={id}
              problem={why}
              onDownload={() => act(async () => download(`record ${id}`, "json", JSON.stringify(record, null, 2)))}
              onDelete={() => act(() => remove(id, "Unreadable notebook"))}
            />
          ))}
        </ul>
        {notebooks && found.length === 0 && (
          <p className="library-empty muted">
            {notebooks.length > 0
              ? "No notebook has those words."
              : "A notebook is kept here from its first edit or run."}
          </p>
        )}
        <p className="library-note muted">
          These live in this browser alone. Clearing its site data removes them, so export what matters.
        </p>
      </div>
    </Dialog>
  )
}

async function list(): Promise<Listing> {
  try {
    await flush()
    return await listNotebooks()
  } catch (error) {
    return { problem: explainFailure(error) }
  }
}

function matches({ notebook }: Stored, query: string): boolean {
  if (!query) return true
  const text = [notebook.title, ...notebook.cells.map(({ source }) => source)].join("\n").toLowerCase()
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}
