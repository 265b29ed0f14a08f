import type { CSSProperties, ReactNode } from "react"

/** `share` is from 0 to 1. The number stands beside it, so it is decoration. */
export function Bar({ share }: { share: number }): ReactNode {
  return <span className="bar" style={{ "--share": share } as CSSProperties} />
}
