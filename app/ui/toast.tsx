import type { ReactNode } from "react"
import { create } from "zustand"
import { Alert, type Tone } from "./alert.tsx"
import { Button, IconButton } from "./button.tsx"

interface Toast {
  message: string
  tone?: Tone
  action?: { label: string; run: () => void }
  /** Stays until dismissed, as one of tone `danger` always does. */
  sticky?: boolean
}

const SHOWN_MS = 8000
const MAX_SHOWN = 3

const useToasts = create<Toast[]>(() => [])

/** Shows a passing message at the foot of the window, in place of any with the same words. Returns its remover. */
export function toast(message: string, options: Omit<Toast, "message"> = {}): () => void {
  const added = { message, ...options }
  useToasts.setState(
    (toasts) => [...toasts.filter((other) => other.message !== message), added].slice(-MAX_SHOWN),
    true,
  )
  if (!added.sticky && added.tone !== "danger") setTimeout(() => dismiss(added), SHOWN_MS)
  return () => dismiss(added)
}

function dismiss(dismissed: Toast): void {
  useToasts.setState((toasts) => toasts.filter((other) => other !== dismissed), true)
}

export function Toasts(): ReactNode {
  return (
    <div className="toasts" aria-live="polite">
      {useToasts().map((shown) => (
        <Alert key={shown.message} tone={shown.tone} actions={<ToastActions shown={shown} />}>
          {shown.message}
        </Alert>
      ))}
    </div>
  )
}

function ToastActions({ shown }: { shown: Toast }): ReactNode {
  const { action } = shown
  return (
    <div className="toast-actions">
      {action && (
        <Button
          size="small"
          onClick={() => {
            dismiss(shown)
            action.run()
          }}
        >
          {action.label}
        </Button>
      )}
      <IconButton size="small" icon="close" label="Dismiss" onClick={() => dismiss(shown)} />
    </div>
  )
}
