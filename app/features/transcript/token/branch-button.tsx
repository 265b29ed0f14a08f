import type { ReactNode } from "react"
import { Button } from "../../../ui/button.tsx"

export function BranchButton({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  return (
    <Button variant="quiet" size="small" icon="branch" aria-label={label} onClick={onClick}>
      Branch
    </Button>
  )
}
