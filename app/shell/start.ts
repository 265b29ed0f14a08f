import { messageOf } from "../../engine/errors.ts"
import { parseNotebook } from "../../engine/notebook/format.ts"
import { loadExample, TOUR } from "../gallery/open-example.ts"
import { openNotebook } from "../notebook/store.ts"
import { loadRuns } from "../run/index.ts"
import { toast } from "../ui/toast.tsx"

/** Opens what the address names, now and whenever it changes. */
export async function start(): Promise<void> {
  addEventListener("hashchange", () => void openAddress())
  await openAddress()
}

async function openAddress(): Promise<void> {
  const fields = new URLSearchParams(location.hash.slice(1))
  const link = fields.get("nb1")
  try {
    const { notebook, runs = {} } = link
      ? { notebook: parseNotebook(await inflate(link)) }
      : await loadExample(fields.get("example") ?? TOUR)
    openNotebook(notebook)
    loadRuns({ runs })
  } catch (error) {
    openNotebook({ title: "", cells: [] })
    toast(messageOf(error), { tone: "danger" })
  }
}

function inflate(base64url: string): Promise<string> {
  const bytes = Uint8Array.from(atob(base64url.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text()
}
