import { expect, onTestFinished, test, vi } from "vitest"
import { standIn, wikiReply } from "../engine/search/testing/stand-in.ts"
import { diskSearch } from "./search.ts"
import { scratchFile } from "./testing/command.ts"

test("a search cache that cannot be written gives one warning, and searches go on", async () => {
  vi.stubEnv("XDG_CACHE_HOME", scratchFile("a file, not a folder"))
  onTestFinished(() => void vi.unstubAllEnvs())
  standIn(() => Response.json(wikiReply("Tide")))
  const warn = vi.fn()
  const search = diskSearch({}, warn)
  for (const query of ["ebb", "flood"]) expect(await search(query)).toMatchObject([{ title: "Tide" }])
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/cannot write to .*searches are not kept/)]])
})
