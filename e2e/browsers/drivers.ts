// Debian's Firefox and WebKitGTK, each behind its WebDriver server.
import { execSync, spawn, spawnSync } from "node:child_process"
import { join } from "node:path"
import { Builder, type WebDriver } from "selenium-webdriver"
import { waitForServer } from "selenium-webdriver/http/util.js"
import { condaEnvironment } from "../../engine/testing/conda.ts"
import { listenOnLoopback } from "../../engine/testing/loopback.ts"

const PACKAGES = { "firefox-esr": "firefox-esr", WebKitWebDriver: "webkit2gtk-driver", "xvfb-run": "xvfb xauth" }

const geckodriver = (): string => join(condaEnvironment("geckodriver", ["geckodriver=0.37"]), "bin", "geckodriver")
const pathOf = (program: string): string => spawnSync("which", [program], { encoding: "utf8" }).stdout.trim()

/** Playwright's global set-up. */
export default function installBrowsers(): void {
  geckodriver()
  const missing = Object.entries(PACKAGES).flatMap(([program, name]) => (pathOf(program) ? [] : name))
  if (missing.length === 0) return
  const command = `apt-get update -qq && apt-get install -qq --no-install-recommends ${missing.join(" ")}`
  if (process.getuid?.() !== 0) throw new Error(`These tests need Debian's browsers. As root: ${command}`)
  execSync(command, { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } })
}

export const BROWSERS = {
  Firefox: () => ({
    command: [geckodriver()],
    capabilities: {
      browserName: "firefox",
      "moz:firefoxOptions": { binary: pathOf("firefox-esr"), args: ["-headless"] },
    },
  }),
  // It has no headless mode.
  WebKit: () => ({
    command: ["xvfb-run", "--auto-servernum", "WebKitWebDriver"],
    capabilities: { browserName: "MiniBrowser" },
  }),
}

export async function openBrowser(
  name: keyof typeof BROWSERS,
): Promise<{ driver: WebDriver; close: () => Promise<void> }> {
  const {
    command: [program, ...options],
    capabilities,
  } = BROWSERS[name]()
  const { port, url, close } = await listenOnLoopback()
  await close()
  const server = spawn(program, [...options, `--port=${port}`], { detached: true, stdio: "ignore" })
  const stop = (): boolean => process.kill(-server.pid!)
  try {
    await waitForServer(url, 60_000)
    const driver = await new Builder().usingServer(url).withCapabilities(capabilities).build()
    return { driver, close: () => driver.quit().finally(stop) }
  } catch (error) {
    stop()
    throw error
  }
}
