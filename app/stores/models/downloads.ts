// The page's view of the models that are stored in this browser. The worker does the downloading.
import { browserCache, folderUrl, hubNameOf, listBrowserCache, StoredModel } from "../../../engine/models/index.ts"
import type { Plan } from "./selection.ts"

export interface Download {
  /** Of the folder that it came from. */
  url: string
  bytes: number
  /** False for what a closed tab left halfway. */
  complete: boolean
}

/** Where a plan's files come from. A picked folder is not downloaded, and has none. */
export function downloadUrl(plan: Plan): string | undefined {
  if (plan.kind === "server") return undefined
  const source = plan.kind === "cpu" ? plan.source : plan.library ? plan.id : hubNameOf(plan.id)
  return typeof source === "string" ? folderUrl(source, plan.mirror) : undefined
}

/** The plan, with the mirror from which its model is stored, if that is another. A change of mirror costs no download. */
export async function withStoredCopy<Given extends Plan>(plan: Given): Promise<Given> {
  const url = downloadUrl(plan)
  const path = url?.match(/(\/[^/]+){2}\/resolve\/main\/$/)?.[0]
  if (!url || !path || (await isStored(url))) return plan
  const copies = (await listDownloads().catch(() => [])).filter((each) => each.complete && each.url.endsWith(path))
  return copies.length > 0 ? { ...plan, mirror: copies[0].url.slice(0, -path.length) } : plan
}

export async function isStored(url: string): Promise<boolean> {
  return (await StoredModel.find(url, browserCache())) !== undefined
}

export async function listDownloads(): Promise<Download[]> {
  const stored = browserCache() ? await listBrowserCache() : []
  return Promise.all(stored.map(async ({ model, bytes }) => ({ url: model, bytes, complete: await isStored(model) })))
}

export async function deleteDownload(url: string): Promise<void> {
  await browserCache()?.delete(url)
}
