import { expect, test } from "vitest"
import { display, keyName } from "./keys.ts"

const press = (key, held = {}) => ({ key, ctrlKey: false, metaKey: false, altKey: false, shiftKey: false, ...held })

test("Mod is Command on a Mac and Control elsewhere", () => {
  expect(keyName(press("k", { metaKey: true }), true)).toBe("Mod+k")
  expect(keyName(press("k", { ctrlKey: true }), true)).toBe("Ctrl+k")
  expect(keyName(press("k", { ctrlKey: true }), false)).toBe("Mod+k")
  expect(display("Mod+Shift+Enter", true)).toBe("⌘⇧↩")
  expect(display("Mod+k", false)).toBe("Ctrl+K")
})

test("Shift counts for a letter but not for a sign, and Caps Lock for nothing", () => {
  expect(keyName(press("D", { shiftKey: true }))).toBe("Shift+d")
  expect(keyName(press("?", { shiftKey: true }))).toBe("?")
  expect(keyName(press("D"))).toBe("d")
})
