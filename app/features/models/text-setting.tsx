import { useEffect, useEffectEvent, useId, useState, type ComponentProps, type ReactNode } from "react"
import { Button } from "../../ui/button.tsx"
import { toast } from "../../ui/toast.tsx"

interface TextSettingProps extends Pick<ComponentProps<"input">, "placeholder" | "inputMode"> {
  label: string
  value?: string
  /** The button's word. A field with its own does nothing until it is pressed. */
  action?: string
  /** It takes the dialog's focus. */
  isWanted?: boolean
  /** Takes the trimmed text, or says what is wrong with it. */
  apply: (text: string) => string | void
}

/** A field that takes effect when it is submitted or its dialog closes. Not at each key, since a change reloads the model. */
export function TextSetting({ label, value = "", action, isWanted, apply, ...input }: TextSettingProps): ReactNode {
  const [text, setText] = useState(value)
  const [problem, setProblem] = useState<string>()
  const id = useId()
  const onClose = useEffectEvent(() => {
    const refusal = !action && text.trim() !== value && apply(text.trim())
    if (refusal) toast(`${label} is unchanged. ${refusal}`, { tone: "warning" })
  })
  useEffect(() => () => onClose(), [])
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
        data-autofocus={isWanted || undefined}
        className="input"
        value={text}
        autoCapitalize="off"
        aria-invalid={Boolean(problem)}
        aria-describedby={problem ? `${id}-problem` : undefined}
        onChange={(event) => setText(event.target.value)}
      />
      <Button type="submit" disabled={text.trim() === value && !problem} aria-label={`${action ?? "Apply"}: ${label}`}>
        {action ?? "Apply"}
      </Button>
      {problem && (
        <small id={`${id}-problem`} role="alert">
          {problem}
        </small>
      )}
    </form>
  )
}
