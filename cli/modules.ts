// What a notebook's cells import in Node: its folder's files, TypeScript too, and the packages installed there.
import { resolve } from "node:path"
import type { Jiti } from "jiti"
import * as zod from "zod"
import { EspalierError, messageOf } from "../engine/errors.ts"
import * as espalier from "../engine/index.ts"
import type { Exports, ImportModule } from "../engine/notebook/modules.ts"
import type { FilePlaces } from "./files.ts"

export function diskModules({ folder, paths = {} }: FilePlaces): ImportModule {
  const given = new Map(Object.entries(paths).map(([name, path]) => [resolve(folder, name), resolve(path)]))
  const importer = resolve(folder, "notebook.ts")
  let loading: Promise<Jiti> | undefined
  return async (specifier) => {
    // A module's grammars and schemas must be of the same classes as the cells'.
    const options = { fsCache: false, virtualModules: { espalier, zod } }
    const jiti = await (loading ??= import("jiti").then(({ createJiti }) => createJiti(importer, options)))
    try {
      if (specifier.startsWith("espalier/")) return (await import(specifier)) as Exports
      return await jiti.import((specifier.startsWith(".") && given.get(resolve(folder, specifier))) || specifier)
    } catch (cause) {
      if (!String((cause as NodeJS.ErrnoException | null)?.code).endsWith("MODULE_NOT_FOUND")) throw cause
      const [problem] = messageOf(cause).split("\n")
      throw new EspalierError("invalid-argument", `${problem}. Imports start from ${resolve(folder)}.`, { cause })
    }
  }
}
