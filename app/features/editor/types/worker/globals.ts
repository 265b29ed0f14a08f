import { membersOf } from "./link-cells.ts"

/** The declaration file that `withGlobals` extends. */
export const API_PATH = "engine/notebook/api.d.ts"

/** Makes global the names that every cell starts with, and the types that a cell's annotations need. */
export function withGlobals(api: string): string {
  // The browser's own `console` has the same methods, and cannot be declared twice.
  const names = [...membersOf("LIBRARY", api), ...membersOf("HostApi", api)].filter((name) => name !== "console")
  // An alias keeps a function's doc comment and Zod's types, which a constant of the same type would lose.
  const aliases = names.filter((name) => api.includes(` ${name}: typeof ${name};`))
  const constants = names.filter((name) => !aliases.includes(name))
  return `${api}
    export { ${aliases.join(", ")} }
    import * as imported from "./api.ts"
    declare global {
      ${aliases.map((name) => `export import ${name} = imported.${name}`).join("\n")}
      const { ${constants.join(", ")} }: CellApi
      type State = import("../program/index.ts").State
      type PendingState = import("../program/index.ts").PendingState
      type Grammar = import("../grammar/index.ts").Grammar
      type Quote = import("../grammar/index.ts").Quote
    }`
}
