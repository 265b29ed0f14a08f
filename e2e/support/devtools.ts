// The DevTools protocol for targets that Playwright gives no session for: workers, and a page whose frame has crashed.
import type { Browser } from "@playwright/test"

export interface Target {
  url: string
  send: (method: string, params?: object) => Promise<any>
}

/** Every target of these types that the browser has now. */
export async function attach(browser: Browser, types: string[]): Promise<Target[]> {
  const devtools = await browser.newBrowserCDPSession()
  const waiting = new Map<number, (result: unknown) => void>()
  devtools.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message)
    waiting.get(id)?.(result)
  })

  const { targetInfos } = await devtools.send("Target.getTargets")
  const wanted = targetInfos.filter(({ type }) => types.includes(type))
  return Promise.all(
    wanted.map(async ({ targetId, url }) => {
      const { sessionId } = await devtools.send("Target.attachToTarget", { targetId })
      const send: Target["send"] = (method, params) =>
        new Promise((resolve, reject) => {
          const id = waiting.size
          waiting.set(id, resolve)
          const message = JSON.stringify({ id, method, params })
          devtools.send("Target.sendMessageToTarget", { sessionId, message }).catch(reject)
        })
      return { url, send }
    }),
  )
}

/** The bytes that the page and each of its workers hold after a collection, by address. */
export async function heapsOf(browser: Browser): Promise<Map<string, number>> {
  const heaps = new Map<string, number>()
  for (const { url, send } of await attach(browser, ["page", "worker"])) {
    // The first collection runs the finalizers that free what the second collects.
    for (let pass = 0; pass < 2; pass++) await send("HeapProfiler.collectGarbage")
    const { usedSize, backingStorageSize } = await send("Runtime.getHeapUsage")
    heaps.set(url, usedSize + backingStorageSize)
  }
  return heaps
}
