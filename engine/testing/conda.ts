import { execFileSync } from "node:child_process"
import { existsSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { cacheFolder } from "./cache.ts"

/** The folder of an environment with these packages from conda-forge, installed into the cache on first use. */
export function condaEnvironment(name: string, packages: string[]): string {
  const folder = cacheFolder(name)
  const finished = join(folder, "installed")
  if (existsSync(finished)) return folder
  rmSync(folder, { recursive: true, force: true })
  const create = ["create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", ...packages]
  for (const installer of ["micromamba", "mamba", "conda"]) {
    try {
      execFileSync(installer, create, { stdio: "inherit" })
      writeFileSync(finished, "")
      return folder
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error
    }
  }
  throw new Error(`These tests get ${packages[0]} from conda-forge. Install micromamba, mamba or conda first.`)
}
