import { once } from "node:events"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { extname, join } from "node:path"
import { gzipSync } from "node:zlib"
import { BUILD_DIR } from "./settings.ts"

const BASE = "/some/folder/"

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
}

export interface StaticHost {
  /** Of the app, in a sub-folder. */
  url: string
  /** The paths that it has served, within that folder. */
  served: string[]
  /** Replaces the app with a new version, in which every script has another name. The old ones are gone. */
  deploy(): void
  close(): Promise<void>
}

/** The built app on a host that sets no special headers, has no functions and lets nothing be cached. */
export async function startStaticHost(): Promise<StaticHost> {
  const scripts = readdirSync(join(BUILD_DIR, "assets")).filter((name) => name.endsWith(".js"))
  const anyScript = new RegExp(scripts.map((name) => name.replaceAll(".", "\\.")).join("|"), "g")
  let mark = ""

  function read(path: string): Buffer | string | undefined {
    const isScript = /^assets\/.*\.js$/.test(path)
    if (isScript && !path.startsWith(`assets/${mark}`)) return undefined
    const file = join(BUILD_DIR, isScript ? path.replace(mark, "") : path)
    if (!existsSync(file)) return undefined
    if (!mark || !/\.(js|html)$/.test(path)) return readFileSync(file)
    return readFileSync(file, "utf8").replace(anyScript, `${mark}$&`).replace('{"version":"', `$&${mark}`)
  }

  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url!, "http://host")
    const path = pathname.slice(BASE.length) || "index.html"
    const body = pathname.startsWith(BASE) ? read(path) : undefined
    if (body === undefined) return void response.writeHead(404).end()
    host.served.push(path)
    const type = TYPES[extname(path)] ?? "application/octet-stream"
    response.writeHead(200, { "content-type": type, "cache-control": "no-store" }).end(body)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")

  const host: StaticHost = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${BASE}`,
    served: [],
    deploy: () => void (mark = "next-"),
    async close() {
      if (!server.listening) return
      server.close().closeAllConnections()
      await once(server, "close")
    },
  }
  return host
}

/** What these files of the built app weigh, gzipped. */
export function weightOf(paths: string[]): number {
  return [...new Set(paths)].reduce((sum, path) => sum + gzipSync(readFileSync(join(BUILD_DIR, path))).length, 0)
}
