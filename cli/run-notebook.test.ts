import { writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, test } from "vitest"
import { start } from "../engine/index.ts"
import { tinyModel, writeFolder } from "../engine/models/cpu/testing/tiny-model.ts"
import { scripted, toyTokenizer } from "../engine/testing/scripted.ts"
import { CellError, runNotebook } from "./run-notebook.ts"
import { espalier, scratchFile, scratchFolder } from "./testing/command.ts"

const NOTEBOOK = `import { DIGITS } from "./helpers.ts"
const [{ word }] = await file("words.csv").rows()
const opened = await model.add(word)
// %%
opened.add(input("count", 0) + 1, regex(DIGITS, { name: "digits" })).set("big", 2n ** 70n)`

function notebook() {
  const path = scratchFile(NOTEBOOK)
  writeFileSync(join(dirname(path), "helpers.ts"), "export const DIGITS: RegExp = /\\d{2}/")
  return { path, files: { "words.csv": scratchFile("word\npear\n", "other.csv") } }
}

test("it gives what run --json prints, and tries a model again that failed to load", async () => {
  const { path, files } = notebook()
  const model = scratchFolder()
  const options = { model, inputs: { count: 4 }, files }
  await expect(runNotebook(path, options)).rejects.toThrow(CellError)

  writeFolder(model, tinyModel().files)
  const flags = ["--model", model, "--input", "count=4", "--file", `words.csv=${files["words.csv"]}`]
  const { stdout } = await espalier(["run", path, "--json", ...flags])
  expect(stdout).toMatch(/"pear5\d\d"/)
  expect(await runNotebook(path, options)).toEqual(JSON.parse(stdout))
})

test("a model that a cell loads is tried again too", async () => {
  const model = scratchFolder()
  const path = scratchFile(`(await (await loadModel(${JSON.stringify(model)})).add("pear")).text`)
  await expect(runNotebook(path)).rejects.toThrow(CellError)
  writeFolder(model, tinyModel().files)
  expect(await runNotebook(path)).toBe("pear")
})

test("the model may be a back end or a state, and runs may overlap", async () => {
  const { path, files } = notebook()
  const backend = scripted(toyTokenizer(), () => "7")
  const runs = [backend, start(backend)].map((model, count) =>
    runNotebook(pathToFileURL(path), { model, files, inputs: { count } }),
  )
  expect((await Promise.all(runs)).map(({ text }) => text)).toEqual(["pear177", "pear277"])
})

test("it answers questions, and stops at a signal", async () => {
  expect(await runNotebook(scratchFile('await ask("Name")'), { ask: (label) => `${label}!` })).toBe("Name!")
  const endless = runNotebook(scratchFile("await new Promise(() => {})"), { signal: AbortSignal.timeout(50) })
  await expect(endless).rejects.toMatchObject({ code: "aborted" })
})

test("a failure names its cause", async () => {
  const path = scratchFile('1\n// %%\n\ninput("city")')
  await expect(runNotebook(path)).rejects.toThrow(/^Cell 2, line \d: .*city/)
  await expect(runNotebook(`${path}x`)).rejects.toThrow("There is no such file.")
  await expect(runNotebook(path, { input: {} } as never)).rejects.toThrow('"input"')
  const model = await start(scripted(toyTokenizer(), [])).add("Hi")
  await expect(runNotebook(path, { model })).rejects.toThrow("must be an empty state")
})
