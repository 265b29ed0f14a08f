import type { ReactNode, RefObject } from "react"
import { takeFocus } from "./take-focus.ts"

interface RenameFieldProps {
  label: string
  value: string
  maxLength?: number
  /** Takes the focus at Enter or Escape. */
  nextFocus: RefObject<HTMLElement | null>
  /** Gets what was typed, or `value` again after Escape. */
  onDone: (value: string) => void
}

/** A name being edited in place, until the focus leaves it. */
export function RenameField({ label, value, maxLength, nextFocus, onDone }: RenameFieldProps): ReactNode {
  return (
    <input
      className="input"
      aria-label={label}
      ref={takeFocus}
      maxLength={maxLength}
      defaultValue={value}
      onFocus={({ target }) => target.select()}
      onBlur={({ target }) => onDone(target.value)}
      onKeyDown={(event) => {
        if ((event.key !== "Enter" && event.key !== "Escape") || event.nativeEvent.isComposing) return
        event.preventDefault()
        if (event.key === "Escape") event.currentTarget.value = value
        nextFocus.current?.focus()
      }}
    />
  )
}
