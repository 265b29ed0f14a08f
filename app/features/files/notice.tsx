import type { ReactNode } from "react"
import { useMissingFiles } from "../../stores/files/missing.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { showFiles } from "./commands.ts"

/** Says which files to drop in, above a notebook that came without them. */
export function MissingFilesNotice(): ReactNode {
  const missing = useMissingFiles()
  if (missing.length === 0) return null
  const named = missing.length > 5 ? [...missing.slice(0, 4), `${missing.length - 4} more`] : missing
  const actions = (
    <Button size="small" onClick={showFiles}>
      Files
    </Button>
  )
  return (
    <Alert actions={actions}>
      This notebook reads {new Intl.ListFormat("en").format(named)}. To run it, drop{" "}
      {missing.length > 1 ? "them" : "that file"} on the page.
    </Alert>
  )
}
