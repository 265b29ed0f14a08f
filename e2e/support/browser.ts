import { type Browser, chromium } from "@playwright/test"
import { execSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { delimiter, join } from "node:path"

/** Playwright's global set-up: installs Chromium on a machine that has none. */
export default function installChromium(): void {
  if (findChromium() || existsSync(chromium.executablePath())) return
  const isRoot = process.getuid?.() === 0
  const isDebian = existsSync("/etc/os-release") && /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"))
  // Playwright's workers read the config after this, and so find Debian's on the PATH.
  const command =
    isRoot && isDebian
      ? "apt-get update -qq && apt-get install -qq --no-install-recommends chromium fonts-liberation"
      : `npx playwright install ${isRoot ? "--with-deps " : ""}--no-shell chromium`
  try {
    execSync(command, { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } })
  } catch (cause) {
    throw new Error("Chromium could not be installed. Put it on the PATH, or set ESPALIER_CHROMIUM.", { cause })
  }
}

/** The Chromium that `ESPALIER_CHROMIUM` names, or one on the PATH. Without either, Playwright's own is used. */
export function findChromium(): string | undefined {
  if (process.env.ESPALIER_CHROMIUM) return process.env.ESPALIER_CHROMIUM
  const folders = (process.env.PATH ?? "").split(delimiter)
  return ["chromium", "google-chrome", "google-chrome-stable"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path))
}

/** For code that Playwright's own runner does not start. */
export function launchChromium(): Promise<Browser> {
  installChromium()
  return chromium.launch({ channel: "chromium", executablePath: findChromium() })
}
