import type { ReactNode } from "react"
import { ADDRESS_RULE, CONTEXT_LENGTH, isAddress, isContextLength } from "../../stores/models/settings.ts"
import { changeSettings, useModels } from "../../stores/models/store.ts"
import { TextSetting } from "./text-setting.tsx"

export function SettingsForm({ atContext }: { atContext?: boolean }): ReactNode {
  const settings = useModels((state) => state.settings)
  const hasF16 = useModels((state) => state.gpu?.f16)
  return (
    <details className="model-section" open={atContext}>
      <summary>Context length and mirrors</summary>
      <TextSetting
        label="Context length, in tokens"
        inputMode="numeric"
        isWanted={atContext}
        value={String(settings.contextLength)}
        apply={applyContextLength}
      />
      <TextSetting
        label="Mirror of the hub"
        placeholder="https://huggingface.co"
        value={settings.mirror}
        apply={(text) => applyAddress("mirror", text)}
      />
      <TextSetting
        label="Mirror of WebLLM's model libraries"
        placeholder="https://raw.githubusercontent.com/mlc-ai/binary-mlc-llm-libs/main/web-llm-models"
        value={settings.libraryMirror}
        apply={(text) => applyAddress("libraryMirror", text)}
      />
      {hasF16 && (
        <label>
          <input
            type="checkbox"
            checked={Boolean(settings.always32Bit)}
            onChange={({ target }) => changeSettings({ always32Bit: target.checked })}
          />{" "}
          Always take the 32-bit build, which needs more GPU memory
        </label>
      )}
    </details>
  )
}

function applyContextLength(text: string): string | void {
  const contextLength = Number(text.replace(/[,_\s]/g, ""))
  if (!isContextLength(contextLength)) return `Give a whole number from ${CONTEXT_LENGTH.min} to ${CONTEXT_LENGTH.max}.`
  changeSettings({ contextLength })
}

function applyAddress(setting: "mirror" | "libraryMirror", text: string): string | void {
  if (text && !isAddress(text)) return `Give ${ADDRESS_RULE}, or leave it empty.`
  changeSettings({ [setting]: text || undefined })
}
