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
