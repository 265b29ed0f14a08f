import { once } from "node:events"
import { createServer, type RequestListener } from "node:http"
import type { AddressInfo } from "node:net"

/** A server on 127.0.0.1, on any free port by default. `url` has no closing slash, and `close` cuts its connections. */
export async function listenOnLoopback(listener?: RequestListener, wantedPort = 0) {
  const server = createServer(listener)
  await once(server.listen(wantedPort, "127.0.0.1"), "listening")
  const { port } = server.address() as AddressInfo
  const close = async (): Promise<void> => {
    if (!server.listening) return
    server.close().closeAllConnections()
    await once(server, "close")
  }
  return { server, port, url: `http://127.0.0.1:${port}`, close }
}
