import type { ComponentType } from "react"
import { create } from "zustand"
import { toast } from "../../ui/toast.tsx"
import type { FieldProps } from "./field.ts"

/** Monaco's field, once it has loaded. */
export const useMonaco = create<{ MonacoField?: ComponentType<FieldProps> }>(() => ({}))

let asked = false

/** Starts loading Monaco, except on a touch screen, which it does not support. */
export function loadMonaco(): void {
  if (asked || matchMedia("(pointer: coarse)").matches) return
  asked = true
  importField().then(
    (MonacoField) => useMonaco.setState({ MonacoField }),
    () => toast("The full editor could not be loaded. You can still edit and run cells.", { tone: "warning" }),
  )
}

async function importField(): Promise<ComponentType<FieldProps>> {
  const { MonacoField } = await import("./monaco/monaco-field.tsx")
  // Completion, hover help and checks are in place before the first editor is made.
  await Promise.all([
    import("./types/support.ts").then(({ supportTypeScript }) => supportTypeScript()),
    import("./template/support.ts").then(({ supportHandlebars }) => supportHandlebars()),
  ])
  return MonacoField
}
