import type { IncomingMessage, ServerResponse } from "node:http"
import { loadEnv, type Plugin, type PreviewServer, type ViteDevServer } from "vite"
import { handleSearch, ROUTE } from "../../edge/handler.ts"
import type { SearchSettings } from "../../edge/settings.ts"

/** Serves the edge function beside the app, in development and preview. Settings come from the environment or .env. */
export function search(): Plugin {
  return { name: "espalier:search", configureServer: mount, configurePreviewServer: mount }
}

function mount({ config, middlewares }: ViteDevServer | PreviewServer): void {
  const settings = loadEnv(config.mode, config.envDir, "")
  middlewares.use((request, response, next) => {
    if (request.url?.split("?")[0] === ROUTE) serve(request, response, settings).catch(next)
    else next()
  })
}

async function serve(incoming: IncomingMessage, outgoing: ServerResponse, settings: SearchSettings): Promise<void> {
  const headers = new Headers()
  for (const [name, value] of Object.entries(incoming.headers)) {
    // HTTP/2's pseudo-headers are not valid names.
    if (typeof value === "string" && !name.startsWith(":")) headers.set(name, value)
  }
  const hangUp = new AbortController()
  outgoing.once("close", () => hangUp.abort())
  const url = `http://${incoming.headers.host ?? "localhost"}${incoming.url}`
  const request = new Request(url, { method: incoming.method, headers, signal: hangUp.signal })

  const response = await handleSearch(request, settings, incoming.socket.remoteAddress ?? "unknown")
  outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text())
}
