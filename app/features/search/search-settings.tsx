import "./search.css"
import { useEffect, useState, type ReactNode } from "react"
import { messageOf } from "../../../engine/run/index.ts"
import { keyOf, MAX_AGE_MS, PROVIDERS, sizeOf, type CacheEntry } from "../../../engine/search/index.ts"
import { pageSearch, searchCache } from "../../stores/search/page-search.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { formatBytes, formatCount, formatDate } from "../../ui/format.ts"

const DAY_MS = 24 * 60 * 60 * 1000

/** The saved searches, with a way to fetch one again and to clear them all. */
export function SearchSettings(): ReactNode {
  const [entries, setEntries] = useState<CacheEntry[]>()
  const [error, setError] = useState<string>()
  const [busy, setBusy] = useState(false)

  useEffect(() => {
    searchCache.list().then(setEntries, (cause) => setError(messageOf(cause)))
  }, [])

  function change(action: () => Promise<unknown>): void {
    if (busy) return
    setBusy(true)
    setError(undefined)
    action()
      .then(() => searchCache.list())
      .then(setEntries, (cause) => setError(messageOf(cause)))
      .finally(() => setBusy(false))
  }

  return (
    <section className="search-settings" aria-busy={busy}>
      <h3>Search</h3>
      <div className="search-settings-summary">
        <p role="status">{entries && summarize(entries)}</p>
        <Button size="small" disabled={!entries?.length} onClick={() => change(() => searchCache.clear())}>
          Clear saved searches
        </Button>
      </div>
      <p className="muted">Results are kept for {MAX_AGE_MS / DAY_MS} days, so that a rerun makes no request.</p>
      {error && <Alert tone="danger">{error}</Alert>}
      <ul className="search-saved">
        {entries?.map((entry) => {
          const { query, provider, count, fetchedAt } = entry
          return (
            <li key={keyOf(entry)}>
              <div>
                <q className="search-query">{query}</q>
                <span className="muted">
                  {PROVIDERS[provider].label} · {formatDate(fetchedAt)}
                </span>
              </div>
              <IconButton
                icon="refresh"
                size="small"
                label={`Refresh ${query}`}
                onClick={() => change(() => pageSearch(query, { provider, count, refresh: true }))}
              />
            </li>
          )
        })}
      </ul>
    </section>
  )
}

function summarize(entries: CacheEntry[]): string {
  if (entries.length === 0) return "No saved searches."
  const bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0)
  return `${formatCount(entries.length, "saved search", "saved searches")}, ${formatBytes(bytes)}.`
}
