import type { BrowserContext } from "@playwright/test"
import { resolve } from "node:path"
import { build, type Rolldown } from "vite"

let worker: Promise<string> | undefined

/** Gives the built app a model worker that is the real one but for its back end: see scripted-backend.ts. */
export async function installScriptedModel(context: BrowserContext): Promise<void> {
  const body = await (worker ??= bundleWorker())
  const headers = { "Cross-Origin-Embedder-Policy": "require-corp" }
  await context.route("**/model-worker-*.js", (route) =>
    route.fulfill({ body, headers, contentType: "text/javascript" }),
  )
  // The page asks the mirror how large the download is.
  await context.route("**/scripted/model/**", (route) => route.fulfill({ body: "{}" }))
  await context.addInitScript(() => {
    if (window !== top || location.protocol !== "http:") return
    const choice = { kind: "cpu", name: "scripted/model" }
    localStorage.setItem("espalier.models", JSON.stringify({ version: 1, choice, mirror: location.origin }))
  })
}

async function bundleWorker(): Promise<string> {
  const [{ output }] = (await build({
    configFile: false,
    publicDir: false,
    logLevel: "warn",
    resolve: { alias: { "./load-backend.ts": resolve("e2e/support/scripted-backend.ts") } },
    build: {
      write: false,
      target: "es2023",
      lib: { entry: "app/stores/models/worker/model-worker.ts", formats: ["iife"], name: "worker" },
    },
  })) as Rolldown.RolldownOutput[]
  return output[0].code
}
