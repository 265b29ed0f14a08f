// What a notebook's cells import in Node: its folder's files, TypeScript too, and the packages installed there.
import { existsSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { resolve } from "node:path"
import type { Jiti } from "jiti"
import * as zod from "zod"
import { EspalierError, messageOf } from "../engine/errors.ts"
import { decodeText } from "../engine/files/decode-text.ts"
import { readJson } from "../engine/files/json.ts"
import { isPlainObject } from "../engine/grammar/parts.ts"
import * as espalier from "../engine/index.ts"
import type { Exports, ImportModule } from "../engine/notebook/modules.ts"
import type { FilePlaces } from "./files.ts"

export function diskModules({ folder, paths = {} }: FilePlaces): ImportModule {
  const given = new Map(Object.entries(paths).map(([name, path]) => [resolve(folder, name), resolve(path)]))
  const importer = resolve(folder, "notebook.ts")
  let loading: Promise<Jiti> | undefined
  const data = new Map<string, Promise<Exports>>()
  return async (specifier) => {
    const path = specifier.startsWith(".") ? resolve(folder, specifier) : undefined
    const located = path && (given.get(path) ?? path)
    if (located?.endsWith(".json") && existsSync(located)) {
      return await (data.get(located) ?? data.set(located, jsonModule(specifier, located)).get(located)!)
    }
    // A module's grammars and schemas must be of the same classes as the cells'.
    const options = { fsCache: false, virtualModules: { espalier, zod } }
    const jiti = await (loading ??= import("jiti").then(({ createJiti }) => createJiti(importer, options)))
    try {
      if (specifier.startsWith("espalier/")) return (await import(specifier)) as Exports
      return await jiti.import((path && given.get(path)) ?? specifier)
    } catch (cause) {
      if (!String((cause as NodeJS.ErrnoException | null)?.code).endsWith("MODULE_NOT_FOUND")) throw cause
      const [problem] = messageOf(cause).split("\n")
      throw new EspalierError("invalid-argument", `${problem}. Imports start from ${resolve(folder)}.`, { cause })
    }
  }
}

/** jiti would take a key named `default` for the default export. */
async function jsonModule(name: string, path: string): Promise<Exports> {
  const value = readJson(name, decodeText(await readFile(path), name))
  return { ...(isPlainObject(value) && value), default: value }
}
