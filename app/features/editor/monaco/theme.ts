import { editor } from "monaco-editor/editor"
import { onSchemeChange, scheme } from "../../../ui/theme.ts"

/** Keeps Monaco in the page's colours, which it reads from the design tokens. */
export function followTheme(): void {
  applyTheme()
  onSchemeChange(applyTheme)
}

function applyTheme(): void {
  const styles = ["keyword", "string", "number", "comment"]
  editor.defineTheme("espalier", {
    base: scheme() === "dark" ? "vs-dark" : "vs",
    inherit: false,
    rules: [
      { token: "", foreground: colorOf("ink") },
      ...styles.map((token) => ({ token, foreground: colorOf(`syntax-${token}`) })),
    ],
    colors: {
      focusBorder: "#00000000",
      foreground: colorOf("ink"),
      "editor.foreground": colorOf("ink"),
      "editor.background": colorOf("surface") + "00",
      "editor.selectionBackground": colorOf("accent") + "38",
      "editor.inactiveSelectionBackground": colorOf("accent") + "18",
      "editor.placeholder.foreground": colorOf("ink-faint"),
      "editorCursor.foreground": colorOf("ink"),
      "editorBracketMatch.background": colorOf("accent") + "20",
      "editorBracketMatch.border": "#00000000",
      "editorError.foreground": colorOf("danger"),
      "editorWarning.foreground": colorOf("warning"),
      "editorWidget.background": colorOf("surface"),
      "editorWidget.border": colorOf("line-strong"),
      "editorSuggestWidget.selectedBackground": colorOf("accent-wash"),
      "editorSuggestWidget.selectedForeground": colorOf("ink"),
      "editorSuggestWidget.selectedIconForeground": colorOf("ink"),
      "editorSuggestWidget.focusHighlightForeground": colorOf("accent"),
      "list.highlightForeground": colorOf("accent"),
      "list.hoverBackground": colorOf("sunken"),
      "textLink.foreground": colorOf("accent"),
      "textCodeBlock.background": colorOf("sunken"),
    },
  })
  editor.setTheme("espalier")
}

/** A token's colour in the present theme, as `#rrggbb`. */
function colorOf(token: string): string {
  const probe = document.body.appendChild(document.createElement("span"))
  probe.style.color = `var(--${token})`
  const channels = getComputedStyle(probe).color.match(/\d+/g)!.slice(0, 3)
  probe.remove()
  return `#${channels.map((channel) => Number(channel).toString(16).padStart(2, "0")).join("")}`
}
