import { lazy, Suspense, type ReactNode } from "react"
import { Boundary } from "../ui/boundary.tsx"
import { useModels } from "./store.ts"

const Loading = lazy(async () => ({ default: (await import("./loading.tsx")).Loading }))

/** The question before a download, and the progress of a load. Mount it once. */
export function ModelDialogs(): ReactNode {
  const busy = useModels(({ status }) => status.phase === "asking" || status.phase === "loading")
  return (
    <Boundary what="The model's progress" resetKey={busy}>
      <Suspense>{busy && <Loading />}</Suspense>
    </Boundary>
  )
}
