import { createHash } from "node:crypto"
import { readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join, relative, resolve, sep } from "node:path"
import { transformWithOxc, type Plugin } from "vite"

const SOURCE = resolve(import.meta.dirname, "../../app/shell/offline/service-worker.ts")

/** Above this are the editor, the file reader, the model runtimes and their workers. */
const HEAVY_BYTES = 1_000_000
/** However large it is, no cell runs without it. */
const SANDBOX = /^assets\/frame-/

/** Writes the service worker, with the list of the files that it keeps. */
export function offline(): Plugin {
  return {
    name: "espalier:offline",
    apply: "build",
    async writeBundle({ dir = "" }) {
      const page = readFileSync(join(dir, "index.html"), "utf8")
      const hash = createHash("sha256")
      const build = { light: [] as string[], heavy: [] as string[] }
      for (const path of filesIn(dir)) {
        const content = readFileSync(join(dir, path))
        hash.update(path).update(content)
        const isNeeded = page.includes(path) || SANDBOX.test(path)
        const isHeavy = path.startsWith("assets/") && content.length > HEAVY_BYTES && !isNeeded
        build[isHeavy ? "heavy" : "light"].push(path === "index.html" ? "" : path)
      }
      const { code } = await transformWithOxc(readFileSync(SOURCE, "utf8"), SOURCE)
      const definition = `const BUILD = ${JSON.stringify({ version: hash.digest("hex").slice(0, 16), ...build })};\n`
      // A classic script, which every browser takes as a service worker.
      writeFileSync(join(dir, "service-worker.js"), definition + code.replace(/^export \{\s*\};?$/m, ""))
    },
  }
}

/** Hosts do not serve `_headers` or hidden files, and every browser prefers WOFF2 to WOFF. */
function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/^[_.]|\.woff$|^service-worker\.js$/.test(entry.name))
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
    .sort()
}
