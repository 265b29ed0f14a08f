import { chromium } from "@playwright/test"
import { execSync } from "node:child_process"
import { existsSync } from "node:fs"
import { findChromium } from "./settings.ts"

/** Playwright's global set-up: installs Chromium on a machine that has none. */
export default function installBrowser(): void {
  if (findChromium() || existsSync(chromium.executablePath())) return
  const isRoot = process.getuid?.() === 0
  try {
    execSync(`npx playwright install ${isRoot ? "--with-deps " : ""}--no-shell chromium`, { stdio: "inherit" })
  } catch (cause) {
    if (!existsSync("/etc/debian_version") || !isRoot) {
      throw new Error("Chromium could not be installed. Put it on the PATH, or set ESPALIER_CHROMIUM.", { cause })
    }
    // Workers read the config after this, and find it on the PATH.
    execSync("apt-get update && apt-get install -y chromium", { stdio: "inherit" })
  }
}
