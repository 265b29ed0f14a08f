import { findFile } from "../../../engine/files/index.ts"
import { filesNamedIn } from "../../../engine/notebook/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import { attach, putBack, type LostFile } from "../../stores/files/changes.ts"
import { isNotebookFile, openFiles, summarise } from "../../stores/storage/files.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { formatCount } from "../../ui/format.ts"
import { toast } from "../../ui/toast.tsx"
import { announce } from "../library/commands.ts"
import { showFiles } from "./commands.ts"

/** Opens the notebooks among them, unless the open one has or reads a file of that name, and then attaches the rest. */
export async function takeDropped(dropped: File[]): Promise<void> {
  const { cells, files } = workspace.store.getState()
  const sought = cells.flatMap(({ run }) => run?.files ?? [])
  const named = [...filesNamedIn(cells), ...sought.map(({ name }) => name)]
  const isWanted = ({ name }: File): boolean => Boolean(findFile(files, name)) || named.includes(name)
  const opens = await Promise.all(dropped.map(async (file) => !isWanted(file) && (await isNotebookFile(file))))
  if (opens.includes(true)) announce(await openFiles(dropped.filter((_, at) => opens[at])))
  await attachAll(dropped.filter((_, at) => !opens[at]))
}

/** One message for each outcome, so that no file's pushes another's out of view. */
async function attachAll(dropped: File[]): Promise<void> {
  const [added, replaced, problems]: [string[], LostFile[], string[]] = [[], [], []]
  for (const file of dropped) {
    await attach(file.name, file).then(
      (lost) => (lost ? replaced.push(lost) : added.push(file.name)),
      (error: unknown) => problems.push(messageOf(error)),
    )
  }
  const list = (names: string[]): string => (names.length > 1 ? formatCount(names.length, "file") : names[0])
  if (added.length > 0) toast(`Attached ${list(added)}.`, { action: { label: "Show", run: showFiles } })
  if (replaced.length > 0) {
    const undo = { label: "Undo", run: () => replaced.forEach(putBack) }
    toast(`Replaced ${list(replaced.map(({ file }) => file.name))}.`, { action: undo })
  }
  if (problems.length > 0) toast(summarise(problems)!, { tone: "danger" })
}
