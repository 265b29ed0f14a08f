import { useId, useLayoutEffect, useRef, type ReactNode } from "react"
import { IconButton } from "./button.tsx"

interface DialogProps {
  title: string
  /** Asked for by Escape, the close button or a click outside. */
  onClose: () => void
  /** Buttons for the foot, the main one last. */
  actions?: ReactNode
  wide?: boolean
  children: ReactNode
}

/** A modal dialog, open for as long as it is mounted. An element marked `data-autofocus` takes the focus. */
export function Dialog({ title, onClose, actions, wide, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null)
  const titleId = useId()

  useLayoutEffect(() => {
    const dialog = ref.current!
    dialog.showModal()
    dialog.querySelector<HTMLElement>("[data-autofocus]")?.focus()
    // Closing it, where removing it would not, gives the focus back.
    return () => dialog.close()
  }, [])

  return (
    <dialog
      ref={ref}
      className="dialog"
      data-wide={wide || undefined}
      aria-labelledby={titleId}
      onCancel={(event) => {
        event.preventDefault()
        onClose()
      }}
      // The rest of the double click that opened it must not close it.
      onMouseDown={(event) => event.target === event.currentTarget && event.detail <= 1 && onClose()}
    >
      <div className="dialog-header">
        <h2 id={titleId}>{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </div>
      <div className="dialog-body">{children}</div>
      {actions && <div className="dialog-actions">{actions}</div>}
    </dialog>
  )
}
