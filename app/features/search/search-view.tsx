import "./search.css"
import type { ReactNode } from "react"
import type { OutputOf } from "../../../engine/run/index.ts"
import {
  isProvider,
  isWebAddress,
  PROVIDERS,
  type SearchRecord,
  type SearchResult,
} from "../../../engine/search/index.ts"
import { formatDate, formatMs } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"

/** A search that is under way has only its query. One from a shared link may name any provider and any address. */
type Shown = Partial<Omit<SearchRecord, "provider">> & { query: string; provider?: string }

/** One search in a cell's output: what was asked, where the answer came from, and its sources. */
export function SearchView(
  search: Pick<OutputOf<"search">, "query" | "pending" | "error"> & { record?: Shown },
): ReactNode {
  const record = search.record ?? {
    query: search.query,
    error: search.pending ? undefined : (search.error ?? "No answer came."),
  }
  const { query, provider = "wikipedia", results, error } = record
  return (
    <div className="search" role="group" aria-label={`Search for ${query}`}>
      <div className="search-heading">
        <Icon name="search" size={14} />
        <q className="search-query">{query}</q>
        <span className="muted">{isProvider(provider) ? PROVIDERS[provider].label : provider}</span>
        <Provenance {...record} />
      </div>
      {error !== undefined && <p className="search-error">{error}</p>}
      {error === undefined && results?.length === 0 && <p className="muted">No results.</p>}
      {results && results.length > 0 && (
        <ol className="search-sources">
          {results.map((result, index) => (
            <Source key={index} {...result} />
          ))}
        </ol>
      )}
    </div>
  )
}

function Provenance({ results, error, cached, fetchedAt, ms }: Shown): ReactNode {
  if (error !== undefined) return null
  if (!results) return <span className="muted">searching…</span>
  if (!cached) return ms !== undefined && <span className="muted">fetched in {formatMs(ms)}</span>
  return (
    <span className="badge" title={fetchedAt ? `Fetched ${formatDate(fetchedAt)}` : undefined}>
      from the cache
    </span>
  )
}

function Source({ title, url, snippet }: SearchResult): ReactNode {
  return (
    <li>
      <div className="search-source">
        {isWebAddress(url) ? (
          <a href={url} target="_blank" rel="noopener noreferrer">
            {title}
          </a>
        ) : (
          <span>{title}</span>
        )}
        {snippet && (
          <details>
            <summary>
              <span>{snippet}</span>
            </summary>
          </details>
        )}
      </div>
    </li>
  )
}
