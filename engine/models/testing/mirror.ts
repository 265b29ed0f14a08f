import { once } from "node:events"
import { createReadStream, statSync } from "node:fs"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { TEST_MODEL, testModelFolder } from "./test-model.ts"

export interface Mirror {
  /** Stands in for https://huggingface.co. */
  readonly url: string
  /** Every request so far, as "GET config.json". */
  readonly requests: string[]
  /** While set, spoils downloads of weights: they break off or stall halfway, or get this HTTP status. */
  fault?: "cut" | "stall" | number
  close(): Promise<void>
}

export interface MirrorOptions {
  port?: number
  /** Folders by hub name. By default, the test model's. */
  folders?: Record<string, string>
}

/** A model hub on loopback, open to any origin. */
export async function startMirror({ port = 0, folders }: MirrorOptions = {}): Promise<Mirror> {
  const served = folders ?? { [TEST_MODEL]: await testModelFolder() }
  const server = createServer((request, response) => {
    const [, model, name] = /^\/(.+?)(?:\/resolve\/main)?\/([\w.-]+)$/.exec(request.url ?? "") ?? []
    mirror.requests.push(`${request.method} ${name}`)
    response.setHeader("access-control-allow-origin", "*")
    const path = model in served ? join(served[model], name) : undefined
    const size = path && statSync(path, { throwIfNoEntry: false })?.size
    if (!path || !size) return void response.writeHead(404).end()
    if (request.method === "HEAD") return void response.writeHead(200, { "content-length": size }).end()

    const fault = /\.(safetensors|bin)$/.test(name) ? mirror.fault : undefined
    if (typeof fault === "number") return void response.writeHead(fault).end()
    const file = createReadStream(path, { end: fault ? size >> 1 : size, highWaterMark: 1 << 20 })
    file.pipe(response.writeHead(200, { "content-length": size }), { end: !fault })
    if (fault === "cut") file.on("end", () => response.socket?.end())
    response.on("close", () => file.destroy())
  })
  await once(server.listen(port, "127.0.0.1"), "listening")

  const mirror: Mirror = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    async close() {
      server.close().closeAllConnections()
      await once(server, "close")
    },
  }
  return mirror
}
