import { pick } from "../json.ts"
import type { SearchResult } from "./query.ts"

export const MAX_TITLE_LENGTH = 300
export const MAX_SNIPPET_LENGTH = 8000
const MAX_URL_LENGTH = 2000

/** What a provider calls the address and the snippet. All of them call the title `title`. */
export interface ResultFields {
  url?: string
  snippet?: string
}

/** The first `count` results that have a web address, each cut to size. */
export function toResults(items: unknown[], count: number, fields: ResultFields = {}): SearchResult[] {
  const results: SearchResult[] = []
  for (const item of items) {
    const url = pick(item, fields.url ?? "url")
    if (results.length === count) break
    if (!isWebAddress(url)) continue
    const title = cleanText(pick(item, "title"), MAX_TITLE_LENGTH).replaceAll("\n", " ") || url
    results.push({ title, url, snippet: cleanText(pick(item, fields.snippet ?? "snippet"), MAX_SNIPPET_LENGTH) })
  }
  return results
}

export function isWebAddress(url: unknown): url is string {
  return typeof url === "string" && url.length <= MAX_URL_LENGTH && /^https?:\/\/[^\s\p{Cc}]+$/iu.test(url)
}

/** Single spaces and line breaks, no control characters, no half of a surrogate pair. */
export function cleanText(text: unknown, maxLength: number): string {
  if (typeof text !== "string") return ""
  const clean = text
    .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
    .replace(/(?!\n)\p{Cc}/gu, "")
    .trim()
  return (clean.length > maxLength ? `${clean.slice(0, maxLength - 1)}…` : clean).replace(/\p{Cs}/gu, "")
}
