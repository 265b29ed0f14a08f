import { membersOf } from "./link-cells.ts"

/** Declares the names that every cell starts with, and the types that a cell's annotations need. */
export function globalsFor(declarations: Record<string, string>): string {
  const api = declarations["engine/notebook/api.d.ts"]
  // The browser's own `console` has the same methods, and cannot be declared twice.
  const names = [...membersOf("LIBRARY", api), ...membersOf("HostApi", api)].filter((name) => name !== "console")
  return `
    import type * as zod from "zod"
    import type { CellApi } from "./engine/notebook/api.ts"
    declare global {
      const { ${names.join(", ")} }: CellApi
      type State = import("./engine/program/index.ts").State
      type PendingState = import("./engine/program/index.ts").PendingState
      type Grammar = import("./engine/grammar/index.ts").Grammar
      namespace z {
        type infer<Schema> = zod.infer<Schema>
        type ZodType<Output = unknown> = zod.ZodType<Output>
      }
    }`
}
