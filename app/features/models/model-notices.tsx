import { lazy, type ReactNode } from "react"
import { useModels } from "../../stores/models/store.ts"
import { Later } from "../../ui/later.tsx"

const Loading = lazy(async () => ({ default: (await import("./loading.tsx")).Loading }))

/** The question before a download, and the progress of a load. Mount it once. */
export function ModelNotices(): ReactNode {
  const busy = useModels((state) =>
    [state, ...state.others].some(({ status }) => ["asking", "loading"].includes(status.phase)),
  )
  return <Later what="The model's progress">{busy && <Loading />}</Later>
}
