// The address says what is open: `#nb1=…` a shared notebook, `#example=NAME`, `#notebook=ID` a kept one, or `#new`.
import { onDrop } from "../features/files/commands.ts"
import { loadExample, TOUR } from "../features/gallery/open-example.ts"
import { offerBack } from "../features/library/actions.ts"
import { BLANK, type Contents } from "../stores/notebook/contents.ts"
import { useNotebook } from "../stores/notebook/store.ts"
import { explainFailure, listNotebooks } from "../stores/storage/database.ts"
import { isLink, readLink } from "../stores/storage/link.ts"
import { addressOf, followEdits, openDraft, openKept, useSession, type DraftKind } from "../stores/storage/session.ts"
import { acceptDrops } from "../ui/drops.ts"

let visits = 0
let draftAddress = ""

/** Opens what the address names, now and whenever it changes. */
export async function start(): Promise<void> {
  followEdits()
  acceptDrops(onDrop)
  addEventListener("hashchange", () => void visit())
  await visit()
}

async function visit(): Promise<void> {
  const number = ++visits
  const isWanted = (): boolean => number === visits
  try {
    await open(location.hash.slice(1), isWanted)
  } catch (error) {
    if (!isWanted()) return
    const problem = error instanceof TypeError ? `This could not be opened. ${error.message}` : explainFailure(error)
    // With nothing to go back to, the address stays, for a reload to try again.
    if (useNotebook.getState().opened === 0) return openDraft({ ...BLANK, problem }, "new")
    useSession.setState({ problem })
  }
  if (!isWanted()) return
  const { id } = useSession.getState()
  const address = id ? addressOf(id) : draftAddress
  if (location.hash !== address) history.replaceState(null, "", address || location.pathname + location.search)
}

async function open(fragment: string, isWanted: () => boolean): Promise<void> {
  function show(contents: Contents, origin: DraftKind): void {
    if (!isWanted()) return
    draftAddress = fragment && `#${fragment}`
    openDraft(contents, origin)
  }
  if (isLink(fragment)) return show(await readLink(fragment), "original")

  const fields = new URLSearchParams(fragment)
  if (fields.has("new")) return show(BLANK, "new")
  // Any other fragment, such as that of a link within the prose, leaves the open notebook where it is.
  const isKnown = !fragment || fields.has("example") || fields.has("notebook")
  if (!isKnown && useNotebook.getState().opened > 0) return

  const id = fields.has("example") ? undefined : (fields.get("notebook") ?? (await latestKept()))
  if (id === undefined) return show(await loadExample(fields.get("example") ?? TOUR), "original")
  if (id !== useSession.getState().id && !offerBack(id)) await openKept(id, isWanted)
}

/** Blocked storage is not reported until there is something to save. */
async function latestKept(): Promise<string | undefined> {
  return (await listNotebooks().catch(() => undefined))?.notebooks[0]?.id
}
