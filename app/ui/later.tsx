import { Suspense, type ReactNode } from "react"
import { Boundary } from "./boundary.tsx"

interface LaterProps {
  /** The subject of "… could not be shown". */
  what?: string
  /** It tries again when this changes. */
  resetKey?: unknown
  children: ReactNode
}

/** Holds a part that loads on demand. If that fails, the rest of the page stands. */
export function Later({ what = "This part", resetKey, children }: LaterProps): ReactNode {
  if (!children) return null
  return (
    <Boundary what={what} resetKey={resetKey}>
      <Suspense>{children}</Suspense>
    </Boundary>
  )
}
