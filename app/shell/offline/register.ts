import { useNotebook } from "../../stores/notebook/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { toast } from "../../ui/toast.tsx"
import type { TabMessage } from "./service-worker.ts"

/** Reading comes first: keeping the app waits this long after the notebook shows. */
const DELAY_MS = 1500

export function keepForOffline(): void {
  addEventListener("vite:preloadError", () =>
    offerReload("Part of Espalier could not be loaded. You may be offline, or there may be a new version."),
  )
  // Pages served over plain HTTP have no service workers.
  if (!import.meta.env.PROD || !("serviceWorker" in navigator)) return

  let working = false
  const tell = (): void =>
    navigator.serviceWorker.controller?.postMessage({ script: import.meta.url, working } satisfies TabMessage)

  function startWork(): void {
    if (working) return
    working = true
    tell()
  }
  useNotebook.subscribe(({ editing }) => editing && startWork())
  workspace.store.subscribe(({ busy }) => busy && startWork())
  addEventListener("online", tell)

  let controlled = navigator.serviceWorker.controller !== null
  navigator.serviceWorker.addEventListener("controllerchange", () => {
    if (controlled) void announceNewVersion()
    controlled = true
    tell()
  })
  // Where storage is blocked this fails, and the app works online.
  setTimeout(() => void navigator.serviceWorker.register("service-worker.js").then(tell, () => {}), DELAY_MS)
}

/** A reload fetches the new page before its service worker takes over, and then there is nothing to announce. */
async function announceNewVersion(): Promise<void> {
  const entry = document.querySelector("script[src]")!.getAttribute("src")!
  const newest = await fetch("./").then(
    (response) => response.text(),
    () => entry,
  )
  if (!newest.includes(entry)) offerReload("There is a new version of Espalier.")
}

function offerReload(message: string): void {
  toast(message, { sticky: true, action: { label: "Reload", run: () => location.reload() } })
}
