import { createReadStream, statSync } from "node:fs"
import { join } from "node:path"
import { listenOnLoopback } from "../../testing/loopback.ts"
import { TEST_MODEL, testModelFolder } from "./test-model.ts"

export interface Mirror {
  /** Stands in for https://huggingface.co. */
  readonly url: string
  /** Every request so far, as "GET config.json". */
  readonly requests: string[]
  /** While set, spoils downloads of weights: they break off or stall halfway, or get this HTTP status. */
  fault?: "cut" | "stall" | number
  /** Whether it answers a `Range` header, as the hub does. A `fault` then spoils each reply after 1 MiB. */
  ranges?: boolean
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
  const { url, close } = await listenOnLoopback((request, response) => {
    const [, model, name] = /^\/(.+?)(?:\/resolve\/main)?\/((?:onnx\/)?[\w.-]+)$/.exec(request.url ?? "") ?? []
    mirror.requests.push(`${request.method} ${name}`)
    // The hub treats some referrers so. Refusing them all holds every test to sending none.
    if (request.headers.referer) return void response.writeHead(404).end()
    response.setHeader("access-control-allow-origin", "*")
    const path = model in served ? join(served[model], name) : undefined
    const size = path && statSync(path, { throwIfNoEntry: false })?.size
    if (!path || !size) return void response.writeHead(404).end()
    if (request.method === "HEAD") return void response.writeHead(200, { "content-length": size }).end()

    const fault = /\.(safetensors|onnx|bin)$/.test(name) ? mirror.fault : undefined
    if (typeof fault === "number") return void response.writeHead(fault).end()
    const start = Number((mirror.ranges && /\d+/.exec(request.headers.range ?? "")?.[0]) || 0)
    const end = !fault ? size : mirror.ranges ? start + 2 ** 20 : size >> 1
    const file = createReadStream(path, { start, end, highWaterMark: 1 << 20 })
    file.pipe(response.writeHead(start ? 206 : 200, { "content-length": size - start }), { end: end >= size })
    if (fault === "cut" && end < size) file.on("end", () => response.socket?.end())
    response.on("close", () => file.destroy())
  }, port)
  const mirror: Mirror = { url, requests: [], close }
  return mirror
}
