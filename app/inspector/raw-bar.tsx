import type { ReactNode } from "react"
import { formatCount } from "../transcript/format.ts"
import { rawPromptOf } from "../transcript/spelling.ts"
import type { Entry } from "../transcript/timeline.ts"
import { Button } from "../ui/button.tsx"
import { toast } from "../ui/toast.tsx"
import "./inspector.css"

export function RawBar({ entries }: { entries: Entry[] }): ReactNode {
  const tokens = entries.map(({ token }) => token)
  const ids = tokens.flatMap(({ id }) => id ?? [])
  return (
    <div className="inspector-raw-bar">
      <span className="muted">{formatCount(tokens.length, "token")} in the context</span>
      <Button variant="quiet" size="small" icon="copy" onClick={() => void copy(rawPromptOf(tokens), "the raw prompt")}>
        Copy text
      </Button>
      <Button
        variant="quiet"
        size="small"
        icon="copy"
        disabled={ids.length === 0}
        onClick={() => void copy(JSON.stringify(ids), "the ids")}
      >
        Copy ids
      </Button>
    </div>
  )
}

async function copy(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text)
    toast(`Copied ${what}.`, { tone: "success" })
  } catch {
    toast("The browser did not allow copying. Select the text and copy it by hand.", { tone: "warning" })
  }
}
