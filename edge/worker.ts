// The entry for Cloudflare Workers, which serves the built app itself and sends the rest here. See wrangler.jsonc.
import { handleSearch, type WorkerEnvironment } from "./handler.ts"

export default {
  fetch(request: Request, environment: WorkerEnvironment = {}): Promise<Response> {
    return handleSearch(request, environment, request.headers.get("CF-Connecting-IP") ?? "unknown")
  },
}
