import { create } from "zustand"
import { setting } from "./setting.ts"

export type Theme = "system" | "light" | "dark"

const stored = setting("theme", (theme): Theme => (theme === "light" || theme === "dark" ? theme : "system"))
const prefersDark = matchMedia("(prefers-color-scheme: dark)")

export const useTheme = create<{ theme: Theme }>(() => ({ theme: "system" }))

export function setTheme(theme: Theme): void {
  apply(theme)
  stored.write(theme)
}

/** The theme in effect. */
export function scheme(): "light" | "dark" {
  const { theme } = useTheme.getState()
  if (theme !== "system") return theme
  return prefersDark.matches ? "dark" : "light"
}

export function onSchemeChange(listener: () => void): void {
  useTheme.subscribe(listener)
  prefersDark.addEventListener("change", listener)
}

function apply(theme: Theme): void {
  document.documentElement.dataset.theme = theme
  useTheme.setState({ theme })
}

apply(stored.read())
stored.follow(apply)
