import "./transcript.css"
import { lazy, useEffect, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from "react"
import type { Token } from "../../../engine/index.ts"
import { chainOf, type BranchPoint, type CellRun, type Thread } from "../../../engine/run/index.ts"
import { Later } from "../../ui/later.tsx"
import { layOut, layOutRaw } from "./layout.ts"
import { Parts } from "./parts.tsx"
import { timelineOf, type Entry } from "./timeline.ts"
import { useHover } from "./use-hover.ts"
import { useScrolling } from "./use-scrolling.ts"
import type { View } from "./view.ts"
import { walk } from "./walk.ts"

const TokenPanel = lazy(async () => ({ default: (await import("./token/token-panel.tsx")).TokenPanel }))
const HoverCard = lazy(async () => ({ default: (await import("./token/hover-card.tsx")).HoverCard }))
const RawBar = lazy(async () => ({ default: (await import("./token/raw-bar.tsx")).RawBar }))

/** What all the transcripts of a run have in common. */
export interface Showing {
  run: CellRun
  view: View
  /** Where this run parts from another. */
  differences?: ReadonlySet<Token>
  onBranch?: (run: CellRun, point: BranchPoint) => void
  /** For a page with no script: everything is drawn at once. */
  inert?: boolean
  /** For a page with no model: nothing is offered that would ask one. */
  readOnly?: boolean
}

/** About as many tokens as fit in a transcript before it scrolls. */
const EAGER_ENTRIES = 400

/** One state as turns and blocks, whose tokens open in the inspector by hover, click or arrow key. */
export function Transcript({ thread, ...showing }: Showing & { thread: Thread }): ReactNode {
  const { run, view, differences, onBranch, inert, readOnly } = showing
  const { raw } = view
  const { tip, fresh, label, live, searches } = thread
  // oxlint-disable-next-line react-hooks/exhaustive-deps -- A node's ancestors never change, whatever else the run adds.
  const timeline = useMemo(() => timelineOf(chainOf(run, tip), fresh, searches), [tip, fresh, searches?.size])
  const { entries, parts } = useMemo(() => (raw ? layOutRaw(timeline) : layOut(timeline)), [timeline, raw])

  const body = useRef<HTMLDivElement>(null)
  const panel = useRef<HTMLDivElement>(null)
  const [selection, setSelection] = useState<{ index: number; token: Token }>()
  const selected = useMemo(() => selection && indexOf(entries, selection), [entries, selection])
  const marked = useMemo(() => {
    const index = differences ? entries.findIndex(({ token }) => differences.has(token)) : -1
    return index < 0 ? undefined : index
  }, [entries, differences])
  const { hovered, hoverHandlers } = useHover()
  const [wasSeenRunning] = useState(run.status === "running")
  const reveal = useScrolling(body, run.status === "running")
  useEffect(() => reveal("[data-marked]"), [reveal, marked])
  useEffect(() => reveal("[data-selected]"), [reveal, selected])

  function select(index: number | undefined): void {
    setSelection(index !== undefined && entries[index] ? { index, token: entries[index].token } : undefined)
  }

  function close(): void {
    select(undefined)
    body.current!.focus({ preventScroll: true })
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return
    const inBody = event.target === body.current
    const to = walk(entries, selected, event.key)
    if (to !== undefined) {
      select(to)
      // A button of the panel may go with its token.
      body.current!.focus({ preventScroll: true })
    } else if (event.key === "Escape" && selected !== undefined) close()
    else if (event.key === "Enter" && inBody && selected !== undefined) panel.current?.focus()
    else if (event.key === "Enter" && inBody) select(walk(entries, undefined, "ArrowDown") ?? 0)
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  const eagerFrom = wasSeenRunning
    ? entries.length - EAGER_ENTRIES
    : parts[0]?.type === "block" && parts[0].earlier
      ? parts[0].to
      : 0
  const eager = inert ? { from: 0, to: Infinity } : { from: eagerFrom, to: eagerFrom + EAGER_ENTRIES + 1 }

  return (
    <div
      className="transcript"
      data-colouring={view.colouring}
      data-boundaries={view.boundaries || undefined}
      data-live={live || undefined}
      onKeyDown={onKeyDown}
    >
      {label !== undefined && <div className="transcript-label">{label}</div>}
      <div
        ref={body}
        className="transcript-body"
        role="group"
        aria-label={`Transcript${label === undefined ? "" : ` ${label}`}${inert ? "" : ". The arrow keys inspect its tokens."}`}
        tabIndex={0}
        onClick={({ target }) => {
          const { entry, for: labelled } =
            (target as Element).closest<HTMLElement>("[data-entry], [data-for]")?.dataset ?? {}
          const index = Number(entry ?? labelled)
          if (index >= 0 && getSelection()?.isCollapsed !== false) select(index === selected ? undefined : index)
        }}
        {...hoverHandlers}
      >
        <div>
          <Parts parts={parts} display={{ view, selected, marked, eager, searches, inert }} />
          {parts.length === 0 && !live && <p className="transcript-note">An empty state.</p>}
        </div>
      </div>
      <Later>{view.raw && !inert && <RawBar entries={entries} />}</Later>
      <Later>
        {hovered && hovered.index !== selected && entries[hovered.index] && (
          <HoverCard entry={entries[hovered.index]} anchor={hovered.box} />
        )}
      </Later>
      <Later>
        {selected !== undefined && (
          <TokenPanel
            ref={panel}
            readOnly={readOnly}
            run={run}
            entries={entries}
            index={selected}
            onSelect={select}
            onClose={close}
            onBranch={
              onBranch &&
              ((point) => {
                close()
                onBranch(run, point)
              })
            }
          />
        )}
      </Later>
    </div>
  )
}

/** A selection follows its token into another view. When an append ends its tokens are replaced, and the place serves. */
function indexOf(entries: Entry[], { index, token }: { index: number; token: Token }): number | undefined {
  if (entries[index]?.token === token) return index
  const moved = entries.findIndex((entry) => entry.token === token)
  if (moved >= 0) return moved
  return entries[index] && entries[index].token.id === token.id ? index : undefined
}
