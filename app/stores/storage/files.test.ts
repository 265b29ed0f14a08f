import { expect, test } from "vitest"
import { MAX_FILE_BYTES, openFiles } from "./files.ts"

test("an outsized file is refused before it is read", async () => {
  const { problem } = await openFiles([{ name: "all.json", size: MAX_FILE_BYTES + 1 } as File])
  expect(problem).toBe("all.json could not be opened. It is larger than 500 MB.")
})
