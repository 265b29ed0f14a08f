import fc from "fast-check"
import { readdirSync, readFileSync } from "node:fs"
import { transform } from "sucrase"
import { expect, test } from "vitest"
import * as zod from "zod"
import * as library from "../index.ts"
import { compileModule } from "../notebook/compile.ts"
import { parseNotebook } from "../notebook/format.ts"
import * as host from "../notebook/host-api.ts"
import { createCell } from "../notebook/notebook.ts"
import { emptyState } from "../program/index.ts"
import { echoRunner } from "../program/testing/echo-runner.ts"
import { runTemplate } from "../template/index.ts"
import { runNotebook } from "../workspace/run-notebook.ts"
import { notebookModule } from "./index.ts"

const notebookOf = (cells) => ({
  title: "",
  cells: cells.map((cell) => (Array.isArray(cell) ? createCell("handlebars", ...cell) : createCell("code", cell))),
})

async function runModule(notebook, inputs) {
  const { code } = transform(notebookModule(notebook, "node", "a.ts"), { transforms: ["typescript", "imports"] })
  const modules = {
    espalier: { ...library, start: () => emptyState({ runner: echoRunner(), template: runTemplate }) },
    "espalier/cpu": { loadCpuModel: () => undefined },
    "espalier/host": host,
    zod,
  }
  // oxlint-disable-next-line no-eval
  const load = (0, eval)(`async (exports, require) => { ${code}; return exports }`)
  return (await load({}, (name) => modules[name])).run(inputs)
}

async function expectSameResult(cells, inputs = {}) {
  const notebook = notebookOf(cells)
  const expected = await runNotebook(notebook, { runner: echoRunner(), inputs })
  expect(JSON.stringify(await runModule(notebook, inputs))).toBe(JSON.stringify(expected))
}

test.each([
  ["inputs", ['[input("a"), input("b", 1), input("c d", [1])]'], { a: 1, b: "2" }],
  ["a name that is declared twice", ["const a = 1\nconst f = () => a", "const a = 2", "[a, f()]"]],
  ["a constant that is assigned below", ["export const a: number = 1, [b] = [2]", "a += 1; [b] = [5]", "a + b"]],
  [
    "names of the scope's and the module's",
    ["const g = gen", "const gen = 1, start = 2, model = 3", "[typeof g, gen + start + model]"],
  ],
  ["text over several lines", ["const a = `x\n  import b from 'c'\nexport y`", "const a2 = 'p\\\n q'", "({ a, a2 })"]],
  ["an early return", ["const seen = []", "if (seen) return\nseen.push(1)", "seen"]],
  [
    "imports",
    [
      'import { gen } from "espalier"\nimport type { State } from "espalier"',
      'import {\n  gen,\n  regex,\n} from "espalier"\nimport { z } from "zod"\n;[typeof gen, typeof regex, z.string().parse("a")]',
    ],
  ],
  ["templates", ['const city = "Oslo"', ["`${{city}}` \\n\n {{who}}", "lm"], "lm.add(lm.text)"], { who: "me" }],
])("a module gives what its notebook gives, with %s", (_, cells, inputs = {}) => expectSameResult(cells, inputs))

test("so it does however its cells declare, assign and capture names", async () => {
  const name = fc.constantFrom("a", "b", "c")
  const cell = fc
    .tuple(fc.nat(5), name, fc.nat(99))
    .map(
      ([kind, name, value]) =>
        [
          `const ${name} = ${value}`,
          `let ${name} = ${value}; log.push(() => ${name})`,
          `if (log) { var ${name} = ${value} }`,
          `${name} = ${name} + ${value}`,
          `[${name}].forEach((each) => log.push(each))`,
          `const ${name} = ${value}\nlog.push(${name})`,
        ][kind],
    )
  const law = fc.asyncProperty(fc.array(cell, { maxLength: 7 }), (cells) =>
    expectSameResult([
      "const log = [], a = 0, b = 0, c = 0",
      ...cells,
      "[a, b, log.map((each) => each.call?.() ?? each)]",
    ]),
  )
  await fc.assert(law, { numRuns: 60 })
})

test("its inputs have types, and a missing one is refused", async () => {
  const notebook = notebookOf(['input("a") + input("b", -1)', ["{{#if c}}{{/if}}"]])
  expect(notebookModule(notebook, "node", "a.ts")).toContain("{\n  a: string\n  b?: number\n  c?: boolean\n}")
  await expect(runModule(notebook, {})).rejects.toThrow('The input "a" is required.')
})

test("a cell that cannot be carried over is named", () => {
  expect(() => notebookModule(notebookOf(["1", "const ="]), "node", "a.ts")).toThrow("Cell 2: ")
  expect(() => notebookModule(notebookOf(["const a = 1\nreturn", "a"]), "node", "a.ts")).toThrow("Cell 1: A return")
})

test("every example becomes a module that compiles", () => {
  for (const name of readdirSync("public/examples").filter((name) => name.endsWith(".ts"))) {
    const notebook = parseNotebook(readFileSync(`public/examples/${name}`, "utf8"))
    for (const target of ["node", "worker"] as const) {
      expect(compileModule(notebookModule(notebook, target, name)).specifiers).toContain("espalier")
    }
  }
})

test.each([
  ["Quote", 'model.get<Quote>("quote")'],
  ["State", "model as State"],
  ["Grammar", "type Maker = () => Grammar"],
  ["PendingState", "type Reply = PendingState"],
])("imports the type %s, which a cell can name without that", (type, cell) => {
  expect(notebookModule(notebookOf([cell]), "node", "a.ts")).toContain(`start, type ${type} } from "espalier"`)
})
