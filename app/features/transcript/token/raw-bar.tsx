import "../inspector.css"
import type { ReactNode } from "react"
import { Button } from "../../../ui/button.tsx"
import { copyText } from "../../../ui/clipboard.ts"
import { formatCount } from "../../../ui/format.ts"
import { toast } from "../../../ui/toast.tsx"
import { rawPromptOf } from "../spelling.ts"
import type { Entry } from "../timeline.ts"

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
  if (await copyText(text)) toast(`Copied ${what}.`, { tone: "success" })
  else toast("The browser did not allow copying. Select the text and copy it by hand.", { tone: "warning" })
}
