// "Test this machine", from a terminal: `npm run bench:gpu -- [MODEL [LIBRARY]]`.
// MODEL is a test model on the software GPU, `small` by default, or what `loadWebLlm` takes, on this machine's own GPU.
import { chromium } from "@playwright/test"
import installChromium, { findChromium } from "../e2e/support/browser.ts"
import { realModel, smallModel } from "../e2e/webgpu/compiled-models.ts"
import { hashModel } from "../e2e/webgpu/hub.ts"
import { NO_WATCHDOG, openLibraryPage, OWN_WEIGHTS, serveModel, SOFTWARE_GPU } from "../e2e/webgpu/library-page.ts"
import type { ServedFolders } from "../e2e/webgpu/library-page.ts"

const SECONDS = 30
const TEST_MODELS = new Map<string, () => Promise<ServedFolders>>([
  ["hash", hashModel],
  ["small", () => smallModel("qwen3", 4)],
  ["real", realModel],
])

const [model = "small", library] = process.argv.slice(2)
const compiled = await TEST_MODELS.get(model)?.()
const served = compiled && (await serveModel(compiled))

installChromium()
const browser = await chromium.launch({
  channel: "chromium",
  executablePath: findChromium(),
  args: served
    ? [...SOFTWARE_GPU, NO_WATCHDOG]
    : ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--enable-gpu"],
})
const gpu = await openLibraryPage(await browser.newPage())
try {
  if (served) await gpu.call("load", OWN_WEIGHTS, { library: served.library, mirror: served.mirror.url })
  else await gpu.call("load", model, { library, mirror: process.env.HF_ENDPOINT })
  for (const row of await gpu.call("testMachine", SECONDS)) console.log(row.join(": "))
} finally {
  await Promise.all([browser.close(), gpu.close(), served?.mirror.close()])
}
