// Drives the WebLLM back end without the app: a bare page on loopback that starts library-worker.ts.
import type { Page, Worker } from "@playwright/test"
import { fileURLToPath } from "node:url"
import { build, type Rolldown } from "vite"
import { startMirror } from "../../engine/models/testing/mirror.ts"
import { listenOnLoopback } from "../../engine/testing/loopback.ts"
import type { CompiledModel } from "./compiled-models.ts"
import { LIBRARY_FILE } from "./library/build.ts"
import type { WorkerCalls } from "./library-worker.ts"

export const SOFTWARE_GPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader", "--enable-features=Vulkan"]
/** On a software GPU, one pass of a real model takes longer than Chromium allows. */
export const NO_WATCHDOG = "--disable-gpu-watchdog"

export interface LibraryPage {
  worker: Worker
  call<Name extends keyof WorkerCalls>(
    name: Name,
    ...given: Parameters<WorkerCalls[Name]>
  ): ReturnType<WorkerCalls[Name]>
  close(): Promise<void>
}

/** Isolation gives the page a precise clock. */
const ISOLATED = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" }

let bundle: Promise<string> | undefined

export async function openLibraryPage(page: Page): Promise<LibraryPage> {
  const script = await (bundle ??= bundleWorker())
  const site = await listenOnLoopback(({ url }, response) => {
    const [type, body] = url === "/worker.js" ? ["text/javascript", script] : ["text/html", ""]
    response.writeHead(200, { ...ISOLATED, "content-type": type }).end(body)
  })
  await page.goto(site.url)
  const started = page.waitForEvent("worker")
  await page.evaluate(`new Promise((ready, fail) => {
    window.worker = Object.assign(new Worker("/worker.js", { type: "module" }), { onmessage: () => ready(), onerror: fail })
  })`)
  const worker = await started
  const call = (name: string, ...given: unknown[]): unknown =>
    worker.evaluate(`calls.${name}(...${JSON.stringify(given)})`)
  return { worker, call: call as LibraryPage["call"], close: site.close }
}

async function bundleWorker(): Promise<string> {
  const entry = fileURLToPath(new URL("library-worker.ts", import.meta.url))
  const built = await build({
    configFile: false,
    logLevel: "error",
    build: {
      write: false,
      minify: false,
      lib: { entry, formats: ["es"] },
      rolldownOptions: { output: { codeSplitting: false } },
    },
  })
  return (built as Rolldown.RolldownOutput[])[0].output[0].code
}

export type ServedFolders = Pick<CompiledModel, "weights" | "library">

export const OWN_WEIGHTS = "orchard/own-MLC"

/** A hub on loopback with the model under a name that WebLLM does not list, and the address of its library. */
export async function serveModel({ weights, library }: ServedFolders, others: Record<string, string> = {}) {
  const mirror = await startMirror({ folders: { [OWN_WEIGHTS]: weights, libraries: library, ...others } })
  return { mirror, library: `${mirror.url}/libraries/${LIBRARY_FILE}` }
}
