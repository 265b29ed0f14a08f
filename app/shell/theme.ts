import { create } from "zustand"

export type Theme = "system" | "light" | "dark"

const KEY = "espalier.theme"
const prefersDark = matchMedia("(prefers-color-scheme: dark)")

export const useTheme = create<{ theme: Theme }>(() => ({ theme: storedTheme() }))

export function setTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme
  useTheme.setState({ theme })
  try {
    localStorage.setItem(KEY, theme)
  } catch {
    // With storage blocked, the choice lasts as long as the tab.
  }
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

function storedTheme(): Theme {
  try {
    const stored = localStorage.getItem(KEY)
    return stored === "light" || stored === "dark" ? stored : "system"
  } catch {
    return "system"
  }
}

document.documentElement.dataset.theme = useTheme.getState().theme
