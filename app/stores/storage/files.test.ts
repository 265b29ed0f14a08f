import { expect, test } from "vitest"
import { isNotebookFile, MAX_FILE_BYTES, openFiles } from "./files.ts"

test("an outsized file is refused before it is read", async () => {
  const { problem } = await openFiles([{ name: "all.json", size: MAX_FILE_BYTES + 1 } as File])
  expect(problem).toBe("all.json could not be opened. It is larger than 500 MB.")
})

test.each([
  ["A.TS", "1", true],
  ["saved.txt", Buffer.from("\uFEFF// espalier notebook v1", "utf16le"), true],
  ["all.json", '{\n  "format": "espalier-notebooks"', true],
  ["notes.txt", "100%% text", false],
  ["rows.json", "[{}]", false],
  ["rows.csv", "// %%", false],
])("whether %s is a notebook", async (name, content, is) => {
  expect(await isNotebookFile(new File([content], name))).toBe(is)
})
