import type { ReactNode } from "react"
import { SearchSettings } from "../features/search/search-settings.tsx"
import { Dialog } from "../ui/dialog.tsx"
import { setTheme, useTheme, type Theme } from "../ui/theme.ts"

const THEMES: Record<Theme, string> = { system: "As the system", light: "Light", dark: "Dark" }

export function Settings({ onClose }: { onClose: () => void }): ReactNode {
  const { theme } = useTheme()
  return (
    <Dialog title="Settings" onClose={onClose}>
      <div className="settings">
        <section>
          <h3>Theme</h3>
          <div className="settings-choices" role="radiogroup" aria-label="Theme">
            {Object.entries(THEMES).map(([value, label]) => (
              <label key={value}>
                <input type="radio" name="theme" checked={value === theme} onChange={() => setTheme(value as Theme)} />
                {label}
              </label>
            ))}
          </div>
        </section>
        <SearchSettings />
      </div>
    </Dialog>
  )
}
