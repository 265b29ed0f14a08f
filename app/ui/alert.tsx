import type { ReactNode } from "react"
import { Icon } from "./icon.tsx"

export type Tone = "info" | "success" | "warning" | "danger"

const ICONS = { info: "info", success: "check", warning: "alert", danger: "alert" } as const

/** A message that stays in place. One of tone `danger` is announced at once. */
export function Alert({
  tone = "info",
  actions,
  children,
}: {
  tone?: Tone
  actions?: ReactNode
  children: ReactNode
}): ReactNode {
  return (
    <div className="alert" data-tone={tone} role={tone === "danger" ? "alert" : "status"}>
      <Icon name={ICONS[tone]} />
      <div className="alert-message">{children}</div>
      {actions}
    </div>
  )
}
