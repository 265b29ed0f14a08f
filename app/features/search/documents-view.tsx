// An index, a retrieval and a quote in a cell's output. A document's text is only ever drawn as text.
import "./search.css"
import { createContext, use, type ReactNode } from "react"
import type { OutputOf, Quote, SourceText } from "../../../engine/run/index.ts"
import { clip, formatBytes, formatCount } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"

/** A stretch of a document, and as much around it as the run's record has. */
export interface Citation {
  quote: Quote
  passage: SourceText
}

/** Opens a document at a place. A page with no script has none. */
export const OpenCitation = createContext<((citation: Citation) => void) | undefined>(undefined)

export function placeOf({ source, page }: SourceText): string {
  return page === undefined ? source : `${source}, page ${page}`
}

export function IndexView({ output }: { output: OutputOf<"index"> }): ReactNode {
  const { embeddings, progress, summary } = output
  if (progress) {
    const { phase, loaded, total } = progress
    const label = {
      read: "Reading documents",
      download: "Downloading the embedding model",
      embed: "Embedding passages",
    }
    const format = phase === "download" ? formatBytes : formatCount
    return (
      <div className="search search-heading">
        <Icon name="book" size={14} />
        <span role="status">{label[phase]}</span>
        <progress aria-label={label[phase]} value={loaded} max={total} />
        <span className="muted">{`${format(loaded)} of ${format(total)}`}</span>
      </div>
    )
  }
  if (!summary) return null
  return (
    <div className="search" role="group" aria-label="Index">
      <div className="search-heading">
        <Icon name="book" size={14} />
        {`${formatCount(summary.passageCount, "passage")} from ${formatCount(summary.sources.length, "document")}`}
        <span className="muted">{embeddings ? "by words and meaning" : "by words alone"}</span>
      </div>
      {summary.problems.map(({ message }, index) => (
        <p key={index} className="search-warning">
          {message}
        </p>
      ))}
    </div>
  )
}

export function RetrievalView({ output }: { output: OutputOf<"retrieval"> }): ReactNode {
  const { query, passages } = output
  return (
    <div className="search" role="group" aria-label={`Search for ${clip(query, 300)}`}>
      <div className="search-heading">
        <Icon name="search" size={14} />
        <q className="search-query">{clip(query, 300)}</q>
        <span className="muted">your documents</span>
      </div>
      {passages.length === 0 && <p className="muted">Nothing was found.</p>}
      {passages.length > 0 && (
        <ol className="search-sources">
          {passages.map((passage, index) => (
            <li key={index}>
              <div className="search-source">
                <Opener citation={{ quote: passage, passage }}>{placeOf(passage)}</Opener>
                <span className="search-score" title="Score">
                  {passage.score.toFixed(2)}
                </span>
                <details>
                  <summary>
                    <span>{passage.text}</span>
                  </summary>
                </details>
              </div>
            </li>
          ))}
        </ol>
      )}
    </div>
  )
}

export function CitationView({ citation }: { citation: Citation }): ReactNode {
  return (
    <div className="search search-citation">
      <Opener citation={citation}>
        <q>{clip(citation.quote.text, 300)}</q> <cite>{placeOf(citation.quote)}</cite>
      </Opener>
    </div>
  )
}

function Opener({ citation, children }: { citation: Citation; children: ReactNode }): ReactNode {
  const open = use(OpenCitation)
  if (!open) return <span>{children}</span>
  return (
    <button type="button" className="search-opener" title="Show it in its document" onClick={() => open(citation)}>
      {children}
    </button>
  )
}
