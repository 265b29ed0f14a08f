import { useState, type ReactNode } from "react"
import { Button } from "../../ui/button.tsx"
import { takeFocus } from "../../ui/take-focus.ts"

interface AskProps {
  label: string
  /** The cell is waiting now. A question that was saved open does not take the focus. */
  isLive: boolean
  onAnswer: (answer: string) => void
}

/** What `ask` waits on. */
export function AskForm({ label, isLive, onAnswer }: AskProps): ReactNode {
  const [text, setText] = useState("")
  return (
    <form
      className="output-inputs"
      onSubmit={(event) => {
        event.preventDefault()
        onAnswer(text)
      }}
    >
      <label className="field">
        {label || "Your reply"}
        <input
          className="input"
          ref={isLive ? takeFocus : undefined}
          spellCheck
          autoComplete="off"
          value={text}
          data-own-keys="Shift+Enter Mod+Enter Ctrl+Enter"
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.nativeEvent.isComposing) return
            event.preventDefault()
            event.currentTarget.form?.requestSubmit()
          }}
        />
      </label>
      <Button type="submit" variant="primary">
        Send
      </Button>
    </form>
  )
}
