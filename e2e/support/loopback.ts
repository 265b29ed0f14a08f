import { createServer } from "node:http"
import type { AddressInfo } from "node:net"

/** A server that answers anything from anywhere, and counts who connects: for showing that nobody does. */
export async function startWitness() {
  let connections = 0
  const server = createServer((_, response) => {
    response.writeHead(200, { "Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin" })
    response.end()
  }).on("connection", () => connections++)
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve))
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    connections: () => connections,
    close: () => server.close().closeAllConnections(),
  }
}
