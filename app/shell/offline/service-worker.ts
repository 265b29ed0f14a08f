// Keeps the app for use offline. Each version has a cache of its own, which stays for as long as a tab may need it.
// It imports nothing: scripts/vite/offline.ts compiles it alone, below a definition of `BUILD`.

declare const BUILD: {
  version: string
  /** What reading takes, kept from the first visit. */
  light: string[]
  /** The editor, the file reader and the model runtimes, kept from the first edit or run. */
  heavy: string[]
}

/** What a tab says when it opens, and again when the person starts to work. */
export interface TabMessage {
  /** The address of one of its scripts, which tells its version. */
  script: string
  working: boolean
}

interface WorkerEvent {
  waitUntil(work: Promise<unknown>): void
  respondWith(response: Promise<Response>): void
  request: Request
  data: TabMessage
}

// The project is checked against the DOM's types, which leave these out.
declare const self: {
  registration: { scope: string }
  clients: { claim(): Promise<void>; matchAll(options: object): Promise<{ frameType: string }[]> }
  skipWaiting(): Promise<void>
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void
}

const { scope } = self.registration
/** Several copies of the app may share an origin, and the models' caches are not ours. */
const PREFIX = `espalier-app ${scope} `
const CACHE = PREFIX + BUILD.version
/** Marks a cache that has been asked to hold the heavy files too. */
const WORKING = "working"
/** How long a poor connection is given, before the kept copy answers. */
const PATIENCE_MS = 4000

self.addEventListener("install", (event) => event.waitUntil(install()))
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()))
self.addEventListener("message", (event) => event.waitUntil(hear(event.data)))
self.addEventListener("fetch", (event) => {
  const { method, url } = event.request
  if (method !== "GET" || !url.startsWith(scope)) return
  const path = url.slice(scope.length).replace(/[?#].*|^index\.html.*/, "")
  if (path.startsWith("assets/")) event.respondWith(keptFirst(event.request, path))
  else if (BUILD.light.includes(path)) event.respondWith(networkFirst(event.request, path))
})

/** A new version takes over only once it holds as much as the old one did. */
async function install(): Promise<void> {
  await keep(BUILD.light)
  if (await find(WORKING)) await keepHeavy()
  await self.skipWaiting()
}

async function hear({ script, working }: TabMessage): Promise<void> {
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true })
  const isOnlyTab = windows.filter(({ frameType }) => frameType !== "nested").length === 1
  if (isOnlyTab && BUILD.light.includes(script.slice(scope.length))) {
    // The names come oldest first. A later one is a version that is being installed.
    const names = await caches.keys()
    const older = names.slice(0, Math.max(0, names.indexOf(CACHE))).filter((name) => name.startsWith(PREFIX))
    await Promise.all(older.map((name) => caches.delete(name)))
  }
  if (working) await keepHeavy()
}

async function keepHeavy(): Promise<void> {
  await keep(BUILD.heavy)
  await (await caches.open(CACHE)).put(scope + WORKING, new Response())
}

/** One at a time, so that the page's own requests go first. */
async function keep(paths: string[]): Promise<void> {
  const cache = await caches.open(CACHE)
  for (const path of paths) {
    if (await cache.match(scope + path, { ignoreVary: true })) continue
    // An asset's name holds a hash of its content, so any copy will do.
    const isAsset = path.startsWith("assets/")
    const response =
      (isAsset && (await find(path))) || (await fetch(scope + path, { cache: isAsset ? "default" : "no-cache" }))
    // Many hosts answer an unknown path with the app's own page.
    const isFallback = isAsset && response.headers.get("content-type")?.includes("html")
    if (!response.ok || isFallback) throw new Error(`${path} could not be fetched.`)
    // A response that was redirected cannot answer a navigation, but a copy of it can.
    await cache.put(scope + path, new Response(response.body, response))
  }
}

/** In this version's cache or else another's, for the tabs that are still open on that. */
async function find(path: string): Promise<Response | undefined> {
  const own = await caches.match(scope + path, { cacheName: CACHE, ignoreVary: true })
  return own ?? caches.match(scope + path, { ignoreVary: true })
}

async function keptFirst(request: Request, path: string): Promise<Response> {
  return (await find(path)) ?? fetch(request)
}

/** So a reload always brings the newest version. */
async function networkFirst(request: Request, path: string): Promise<Response> {
  const kept = await find(path)
  if (!kept) return fetch(request)
  const fresh = fetch(request).then(
    (response) => (response.status < 500 ? response : kept),
    () => kept,
  )
  return Promise.race([fresh, new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, kept))])
}
