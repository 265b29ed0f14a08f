import { useImperativeHandle, useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from "react"
import { isLong, type FieldProps } from "./field.ts"
import { Highlighted } from "./highlighted.tsx"
import { LANGUAGES } from "./languages/index.ts"

/**
 * Highlighted text under a transparent text area. It is what a reader sees, what a phone edits with, and what takes
 * the keys while Monaco loads.
 */
export function PlainField({ cell, label, readOnly, failure, onChange, onFocus, onLeave, ref }: FieldProps): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null)
  const { syntax, placeholder } = LANGUAGES[cell.kind]

  // React would also write the value as the element's text, doubling the page's.
  useLayoutEffect(() => {
    if (area.current!.value !== cell.source) area.current!.value = cell.source
  }, [cell.source])

  useImperativeHandle(
    ref,
    () => ({
      focus(caret) {
        if (caret) area.current!.setSelectionRange(caret.from, caret.to)
        area.current!.focus()
      },
      caret() {
        const { selectionStart: from, selectionEnd: to } = area.current!
        return document.activeElement === area.current ? { from, to } : undefined
      },
    }),
    [],
  )

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    const { selectionStart, selectionEnd, value } = event.currentTarget
    const leavesUp = event.key === "ArrowUp" && selectionEnd === 0
    const leavesDown = event.key === "ArrowDown" && selectionStart === value.length
    if (event.shiftKey || !(leavesUp || leavesDown)) return
    event.preventDefault()
    onLeave(leavesUp ? -1 : 1)
  }

  return (
    <>
      {!isLong(cell.source) && (
        <pre aria-hidden="true">
          {cell.source ? (
            <Highlighted source={cell.source} syntax={syntax} mark={failure} />
          ) : (
            <span className="code-line code-hint">{placeholder}</span>
          )}
        </pre>
      )}
      <textarea
        ref={area}
        aria-label={label}
        tabIndex={-1}
        readOnly={readOnly}
        autoCapitalize="off"
        autoCorrect="off"
        onInput={(event) => onChange(event.currentTarget.value)}
        onFocus={onFocus}
        onKeyDown={onKeyDown}
      />
    </>
  )
}
