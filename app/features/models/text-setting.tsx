import { useId, useState, type ComponentProps, type ReactNode } from "react"
import { Button } from "../../ui/button.tsx"

interface TextSettingProps extends Pick<ComponentProps<"input">, "placeholder" | "inputMode"> {
  label: string
  value?: string
  action?: string
  /** Takes the trimmed text, or says what is wrong with it. */
  apply: (text: string) => string | void
}

/** A field that takes effect only when it is submitted, since a change reloads the model. */
export function TextSetting({ label, value = "", action = "Apply", apply, ...input }: TextSettingProps): ReactNode {
  const [text, setText] = useState(value)
  const [problem, setProblem] = useState<string>()
  const id = useId()
  return (
    <form
      className="field model-setting"
      onSubmit={(event) => {
        event.preventDefault()
        setProblem(apply(text.trim()) ?? undefined)
      }}
    >
      <label htmlFor={id}>{label}</label>
      <input
        {...input}
        id={id}
        className="input"
        value={text}
        spellCheck={false}
        autoCapitalize="off"
        aria-invalid={Boolean(problem)}
        aria-describedby={problem ? `${id}-problem` : undefined}
        onChange={(event) => setText(event.target.value)}
      />
      <Button type="submit" disabled={text.trim() === value && !problem} aria-label={`${action}: ${label}`}>
        {action}
      </Button>
      {problem && (
        <small id={`${id}-problem`} role="alert">
          {problem}
        </small>
      )}
    </form>
  )
}
