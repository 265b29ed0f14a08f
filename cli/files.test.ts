import { writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"
import { espalier, scratchFile } from "./testing/command.ts"

function notebookWithRows(source: string): string {
  const path = scratchFile(source)
  writeFileSync(join(dirname(path), "a.csv"), "id;text\r\n007;beside\r\n")
  return path
}

test("a name is a path from the notebook's folder, unless --file gives another", async () => {
  const run = ["run", notebookWithRows('await file("./a.csv").rows()'), "--json"]
  expect(JSON.parse((await espalier(run)).stdout)).toEqual([{ id: "007", text: "beside" }])
  const { stdout } = await espalier([...run, "--file", `a.csv=${scratchFile('{"id":1}\n{"id":2}', "b=c.jsonl")}`])
  expect(JSON.parse(stdout)).toEqual([{ id: 1 }, { id: 2 }])
})

test("a file that cannot be had is refused with the cause", async () => {
  const run = ["run", notebookWithRows('await file(input("name")).text()')]
  const outside = scratchFile("private")
  for (const [args, code, message] of [
    [
      ["--input", "name=b.csv"],
      1,
      'Cannot read b.csv. There is no such file. To say where it is, use --file "b.csv=PATH".',
    ],
    [["--input", "name=."], 1, "That is a folder."],
    [["--input", `name=${outside}`], 1, "outside the notebook's folder"],
    [["--input", "name=x/../../a.csv"], 1, "outside the notebook's folder"],
    [["--file", "a.csv"], 2, "--file takes NAME=PATH"],
    [["--file", "a.csv=nowhere.csv"], 2, "Cannot read nowhere.csv."],
  ] as const) {
    expect(await espalier([...run, ...args])).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) })
  }
})
