import "./files.css"
import { useState, type ReactNode } from "react"
import { messageOf } from "../../../engine/run/index.ts"
import { attach, putBack, useLostFiles } from "../../stores/files/changes.ts"
import { useMissingFiles } from "../../stores/files/missing.ts"
import { useNotebook } from "../../stores/notebook/store.ts"
import { summarise } from "../../stores/storage/files.ts"
import { useWorkspace } from "../../stores/workspace/workspace.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { useDrops } from "../../ui/drops.ts"
import { chooseFiles } from "../../ui/files.ts"
import { takeFocus } from "../../ui/take-focus.ts"
import { FileRow, MissingRow, type TryChanges } from "./rows.tsx"

/** The open notebook's files. While it shows, whatever is dropped is attached, a notebook file too. */
export function FilesPanel({ onClose }: { onClose: () => void }): ReactNode {
  const files = useWorkspace((state) => state.files)
  const missing = useMissingFiles()
  const lost = useLostFiles()
  const readOnly = useNotebook((state) => state.readOnly)
  const [shown, setShown] = useState(files.length === 1 ? files[0].name : undefined)
  const [problems, setProblems] = useState<string[]>([])
  const [pending, setPending] = useState(0)

  const attempt: TryChanges = async (...changes) => {
    setProblems([])
    setPending((count) => count + 1)
    for (const change of changes) {
      try {
        await change()
      } catch (error) {
        setProblems((others) => [...others, messageOf(error)])
      }
    }
    setPending((count) => count - 1)
  }
  function attachAll(chosen: File[]): void {
    void attempt(...chosen.map((file) => () => attach(file.name, file).then(() => setShown(file.name.normalize()))))
  }
  useDrops(attachAll)

  const actions = (
    <Button
      variant="primary"
      icon="plus"
      data-autofocus
      disabled={readOnly}
      onClick={() => void chooseFiles({ multiple: true }).then(attachAll)}
    >
      Attach files
    </Button>
  )
  return (
    <Dialog title="Files" wide onClose={onClose} actions={actions}>
      <div className="files">
        <p className="muted">
          Drop any file here, and read it in a cell with{" "}
          <code>await file({JSON.stringify(shown ?? files[0]?.name ?? "reviews.csv")}).rows()</code>, or with{" "}
          <code>text</code>, <code>json</code> or <code>bytes</code>. Files stay in this browser, with this notebook.
        </p>
        {problems.length > 0 && <Alert tone="danger">{summarise(problems)}</Alert>}
        <ul aria-label="Attached files">
          {missing.map((name) => (
            <MissingRow key={name} name={name} attempt={attempt} />
          ))}
          {files.map((file) => (
            <FileRow
              key={file.name}
              file={file}
              isShown={file.name === shown}
              onToggle={() => setShown(file.name === shown ? undefined : file.name)}
              attempt={attempt}
            />
          ))}
        </ul>
        <p className="muted files-status" role="status">
          {pending > 0 && "Attaching…"}
        </p>
        {lost.length > 0 && (
          <section className="undo-list" aria-label="Removed and replaced files">
            {lost.map((each, index) => (
              <p key={lost.length - index}>
                <span>
                  {each.how} {each.file.name}.
                </span>
                <Button
                  size="small"
                  ref={index === 0 ? takeFocus : undefined}
                  aria-label={`Put back ${each.file.name}`}
                  onClick={() => void attempt(() => putBack(each))}
                >
                  Undo
                </Button>
              </p>
            ))}
            <small className="muted">This can be undone for as long as the notebook stays open.</small>
          </section>
        )}
      </div>
    </Dialog>
  )
}
