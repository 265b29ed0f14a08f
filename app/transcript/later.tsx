import { Suspense, type ReactNode } from "react"
import { Boundary } from "../ui/boundary.tsx"

/** Holds a part that loads on demand. If that fails, the rest of the output stands. */
export function Later({ children }: { children: ReactNode }): ReactNode {
  if (!children) return null
  return (
    <Boundary what="The inspector">
      <Suspense>{children}</Suspense>
    </Boundary>
  )
}
