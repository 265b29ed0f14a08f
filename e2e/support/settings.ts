import { existsSync } from "node:fs"
import { delimiter, join, resolve } from "node:path"

export const PORT = Number(process.env.ESPALIER_PORT ?? 4183)

/** Where the app under test is built. */
export const BUILD_DIR = resolve(process.env.ESPALIER_BUILD_DIR ?? "dist/app")

/** The Chromium that `ESPALIER_CHROMIUM` names, or one on the PATH. Without either, Playwright's own is used. */
export function findChromium(): string | undefined {
  if (process.env.ESPALIER_CHROMIUM) return process.env.ESPALIER_CHROMIUM
  const folders = (process.env.PATH ?? "").split(delimiter)
  return ["chromium", "google-chrome", "google-chrome-stable"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path))
}
