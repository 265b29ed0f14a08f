import { spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, posix, resolve } from "node:path"
import type { Plugin } from "vite"

const ROOT = resolve(import.meta.dirname, "../..")
const MODULE = "virtual:declarations"
const ENTRIES = ["engine/notebook/api", "engine/index"]

/** Gives the editor the types and hover help of the cells' API, compiled from the engine's own source. */
export function declarations(): Plugin {
  return {
    name: "espalier:declarations",
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : undefined),
    load: (id) =>
      id === `\0${MODULE}` ? `export const DECLARATIONS = ${JSON.stringify(compileDeclarations())}` : undefined,
  }
}

/** Drops Monaco's stock TypeScript worker, 7 MB that ours replaces. */
export function withoutStockWorker(): Plugin {
  return {
    name: "espalier:without-stock-worker",
    enforce: "pre",
    transform: {
      filter: { id: /monaco-editor.*typescript\/workerManager\.js/ },
      handler: (code) => ({ code: code.replace(/createWorker: .*\n/, "\n"), map: null }),
    },
  }
}

/** Every declaration file that the API reaches, by path. */
function compileDeclarations(): Record<string, string> {
  const outDir = mkdtempSync(join(tmpdir(), "espalier-"))
  try {
    const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--noEmit", "false", "--rootDir", "."]
    const tsc = spawnSync(
      process.execPath,
      ["node_modules/typescript/bin/tsc", "-p", "engine", ...flags, "--outDir", outDir],
      { cwd: ROOT, encoding: "utf8" },
    )
    if (!existsSync(join(outDir, `${ENTRIES[0]}.d.ts`)))
      throw new Error(`tsc wrote no declarations:\n${tsc.stdout}${tsc.stderr}`)

    // The trace's types are derived from its schemas.
    const files: Record<string, string> = {
      "valibot/index.d.ts": readFileSync(join(ROOT, "node_modules/valibot/dist/index.d.mts"), "utf8"),
    }
    const pending = new Set([...ENTRIES, "zod/index"])
    for (const module of pending) {
      const path = `${module}.d.ts`
      const onDisk = join(module.startsWith("zod/") ? join(ROOT, "node_modules") : outDir, path)
      if (!existsSync(onDisk)) continue
      files[path] = readFileSync(onDisk, "utf8")
      for (const [, imported] of files[path].matchAll(/(?:from |import\()"(\.[^"]+)\.[jt]s"/g)) {
        pending.add(posix.join(posix.dirname(module), imported))
      }
    }
    return files
  } finally {
    rmSync(outDir, { recursive: true, force: true })
  }
}
