import { useState, type ReactNode } from "react"
import { Button } from "../../ui/button.tsx"
import { copyText } from "../../ui/clipboard.ts"

/** A dialog's main button. It shows a tick for as long as `text` is what it copied. */
export function CopyButton({ text, children }: { text: string; children: ReactNode }): ReactNode {
  const [copied, setCopied] = useState<string>()
  return (
    <Button
      variant="primary"
      icon={copied === text ? "check" : "copy"}
      data-autofocus
      onClick={() => text && void copyText(text).then((done) => done && setCopied(text))}
    >
      {children}
    </Button>
  )
}
