import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"
import { espalier, scratchFile, scratchFolder } from "./testing/command.ts"

function project(files: Record<string, string>): string {
  const folder = scratchFolder()
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return join(folder, "book", "notebook.ts")
}

test("cells import from the notebook's folder: TypeScript, JavaScript, JSON and the packages installed there", async () => {
  const path = project({
    "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./main.js" } }',
    "node_modules/modern/main.js": 'export default "modern"',
    "node_modules/older/index.js": 'module.exports = () => "older"',
    "shared/kinds.ts": 'export enum Kind { A = "enum" }',
    "book/data.json": '{ "word": "json" }',
    "book/plain.mjs": 'export { tool } from "espalier"\nexport const word = await Promise.resolve("mjs")',
    "book/helpers.ts": `import { tool } from "espalier"
      import modern from "modern"
      export { Kind } from "../shared/kinds.js"
      export const own: unknown[] = [tool, modern]`,
    "book/notebook.ts": `import { own } from "./helpers.js"
      import { Kind } from "./helpers"
      import older from "older"
      import modern from "modern"
      import data from "./data.json" with { type: "json" }
      import { basename } from "node:path"
      import { start, select } from "espalier"
// %%
      const plain = await import("./plain.mjs")
      ;[own[0] === tool, plain.tool === tool, own[1], modern, older(), Kind.A, data.word, plain.word, basename("a/b"), typeof start].join(" ")`,
  })
  expect(await espalier(["run", path, "--json"])).toEqual({
    code: 0,
    stdout: '"true true modern modern older enum json mjs b function"\n',
    stderr: "",
  })
})

test("a JSON file's default export is all of it, as it is at each run", async () => {
  const path = project({ "book/notebook.ts": 'import labels from "./labels.json"\nlabels' })
  for (const json of ['{"default":"other","a":"apple"}', "null"]) {
    writeFileSync(join(dirname(path), "labels.json"), json)
    expect((await espalier(["run", path, "--json"])).stdout).toBe(`${json}\n`)
  }
})

test("--file says where a module is", async () => {
  const path = scratchFile('(await import("./helpers.ts")).word')
  const other = scratchFile('export const word: string = "moved"', "other.ts")
  expect((await espalier(["run", path, "--file", `helpers.ts=${other}`])).stdout).toBe("moved\n")
})

test.each(["./none.ts", "valibot"])("%s is not looked for in our own install", async (specifier) => {
  const path = scratchFile(`\nimport "${specifier}"`)
  const { code, stderr } = await espalier(["run", path])
  expect(code).toBe(1)
  expect(stderr).toContain(`line 2: Cannot find module '${specifier}'. Imports start from ${dirname(path)}.`)
})
