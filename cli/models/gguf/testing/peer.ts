import { execFileSync } from "node:child_process"
import { existsSync, mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { cacheFolder } from "../../../../engine/testing/cache.ts"

const VERSION = "3.22.3"
const BUILDS: Record<string, string> = {
  "darwin-arm64": "mac-arm64-metal",
  "darwin-x64": "mac-x64",
  "win32-x64": "win-x64",
}

/** Moves this process into a project that has node-llama-cpp, with no GPU builds. It is installed on first use. */
export function enterProjectWithPeer(): void {
  const cwd = cacheFolder(`node-llama-cpp-${VERSION}`)
  if (!existsSync(join(cwd, "package-lock.json"))) {
    const platform = `${process.platform}-${process.arch}`
    const packages = ["node-llama-cpp", `@node-llama-cpp/${BUILDS[platform] ?? platform}`]
    mkdirSync(cwd, { recursive: true })
    writeFileSync(join(cwd, "package.json"), "{}")
    const args = ["install", "--ignore-scripts", "--omit=optional", ...packages.map((name) => `${name}@${VERSION}`)]
    execFileSync("npm", [...args, "--prefix", cwd], { stdio: "pipe" })
  }
  process.chdir(cwd)
}
