import "./share.css"
import { useEffect, useRef, useState, type ReactNode } from "react"
import { nameOf } from "../../stores/notebook/contents.ts"
import { currentContents } from "../../stores/storage/autosave.ts"
import { withModelNamed } from "../../stores/storage/name-model.ts"
import { Alert } from "../../ui/alert.tsx"
import { Dialog } from "../../ui/dialog.tsx"
import { clip } from "../../ui/format.ts"
import { embedAddress, embedHtml, type HeightMessage } from "../embed/frame.ts"
import { CopyButton } from "./copy-button.tsx"
import { LoopbackRemark, makeLink, type ShareLink } from "./links.tsx"

/** Until the preview has told its own. */
const FIRST_HEIGHT = 480

/** The HTML for a frame that shows the recorded run, with that frame as a preview. */
export function EmbedDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [{ notebook, outputs }] = useState(() => withModelNamed(currentContents()))
  const [{ fragment, problem }, setLink] = useState<ShareLink>({})
  const [cell, setCell] = useState(0)
  const [height, setHeight] = useState(FIRST_HEIGHT)
  const preview = useRef<HTMLIFrameElement>(null)
  const ran = notebook.cells.flatMap(({ id, source }, index) =>
    outputs.runs[id] ? [{ number: index + 1, source }] : [],
  )

  useEffect(() => void makeLink({ notebook, outputs }).then(setLink), [notebook, outputs])
  useEffect(() => {
    function hear({ source, data }: MessageEvent<HeightMessage>): void {
      if (source === preview.current?.contentWindow) setHeight(data.espalierHeight)
    }
    addEventListener("message", hear)
    return () => removeEventListener("message", hear)
  }, [])

  const address = fragment && embedAddress(fragment, cell)
  const html = address ? embedHtml(address, nameOf(notebook), height) : ""
  return (
    <Dialog title="Embed" wide onClose={onClose}>
      <div className="share">
        <p className="muted">
          Readers can inspect every token, and nothing runs. The frame carries the whole notebook with its run, inputs,
          answers and search results, whichever cell it shows.
          <LoopbackRemark />
        </p>
        {ran.length === 0 && <Alert tone="warning">Nothing has run yet, so it would show only the code.</Alert>}
        {problem && <Alert tone="danger">{problem}</Alert>}
        <label className="share-row">
          Show
          <select className="input" value={cell} onChange={({ target }) => setCell(Number(target.value))}>
            <option value={0}>The whole notebook</option>
            {ran.map(({ number, source }) => (
              <option key={number} value={number}>
                Cell {number}: {clip(source.trim().split("\n")[0], 50)}
              </option>
            ))}
          </select>
        </label>
        <div className="share-link">
          <input className="input" aria-label="HTML" readOnly value={html} onFocus={({ target }) => target.select()} />
          <CopyButton text={html}>Copy HTML</CopyButton>
        </div>
        {address && (
          <iframe key={address} ref={preview} className="share-preview" title="Preview" src={address} height={height} />
        )}
      </div>
    </Dialog>
  )
}
