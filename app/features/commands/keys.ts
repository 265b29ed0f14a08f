// The names of keys: as the table writes them, as events report them and as people read them.

const IS_MAC = /Mac|iPhone|iPad/.test(globalThis.navigator?.userAgent ?? "")

type Keystroke = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">

/** A keystroke as the table writes it, such as "Mod+Shift+Enter". */
export function keyName({ key, ctrlKey, metaKey, altKey, shiftKey }: Keystroke, isMac = IS_MAC): string {
  // A sign such as "?" is itself, whether or not the keyboard needs Shift for it.
  const isSign = key.length === 1 && key.toLowerCase() === key.toUpperCase()
  const parts = [
    (isMac ? metaKey : ctrlKey) && "Mod",
    isMac ? ctrlKey && "Ctrl" : metaKey && "Meta",
    altKey && "Alt",
    shiftKey && !isSign && "Shift",
    key.length === 1 ? key.toLowerCase() : key,
  ]
  return parts.filter(Boolean).join("+")
}

const SIGNS: Record<string, string> = { ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Mod: "Ctrl" }
const MAC_SIGNS: Record<string, string> = { ...SIGNS, Mod: "⌘", Ctrl: "⌃", Alt: "⌥", Shift: "⇧", Enter: "↩" }

/** "Mod+k" reads "⌘K" on a Mac and "Ctrl+K" elsewhere. */
export function display(keys: string, isMac = IS_MAC): string {
  const signs = isMac ? MAC_SIGNS : SIGNS
  const named = keys.replace(/\w+/g, (key) => signs[key] ?? (key.length === 1 ? key.toUpperCase() : key))
  return isMac ? named.replaceAll("+", "") : named
}
