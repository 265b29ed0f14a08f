// Runs the code in the manual. A page's `ts` blocks are the cells of one notebook; a `typescript` block is a module.
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { transform } from "sucrase"
import * as vite from "vite"
import { describe, expect, test } from "vitest"
import { localRunner } from "../engine/decode/local-runner.ts"
import * as documents from "../engine/documents/index.ts"
import { IndexPool } from "../engine/documents/pool.ts"
import { createAttachment } from "../engine/files/attachment.ts"
import * as espalier from "../engine/index.ts"
import { tokenizerFiles } from "../engine/models/testing/real-tokenizers.ts"
import { createCell } from "../engine/notebook/notebook.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"
import { END, scripted, TOOL_TEMPLATE, toyTokenizer } from "../engine/testing/scripted.ts"

const pages = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []))]
const read = (page) => readFileSync(page, "utf8")
const blocks = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\`$`, "gm")), (match) => match[1])

/** It closes whatever is open as soon as it may. */
const terse = () => scripted(toyTokenizer([], TOOL_TEMPLATE), () => [END, '"', "}", "]", ")", "1", "a"], 1e5)

test.each(pages.filter((page) => blocks(page, "ts").length > 0))("the cells of %s run", async (page) => {
  const cells = blocks(page, "ts").map((source) => createCell("code", source))
  const search = async () => [{ title: "Espalier", url: "https://example.org/", snippet: "A tree trained flat." }]
  const statuses = []
  const model = { name: "", runner: () => localRunner(terse()) }
  const pool = new IndexPool()
  const options = {
    loadModel: async () => model,
    search,
    ask: async () => "",
    loadIndexer: async () => pool,
    openFile: (name) => createAttachment(name, new Blob(["text,label\nA fine film.,positive\n"])),
    onRuns: (runs) => statuses.push(...Object.values(runs).map(({ status }) => status)),
  }
  await runNotebook({ title: "", cells }, options)
  expect(statuses).toEqual(cells.map(() => "done"))
})

describe("docs/library.md", () => {
  const [tokenizerJson, tokenizerConfig] = tokenizerFiles("qwen3")
  const modules = {
    espalier,
    vite,
    "node:fs/promises": { readFile },
    "espalier/documents": documents,
    "espalier/cpu": { loadCpuModel: async () => terse() },
    "espalier/notebook": { runNotebook: async () => ({ text: "", variables: {} }) },
    "espalier/remote": { startOnServer: async () => espalier.start(terse()) },
    "espalier/search": { directSearch: () => async () => [] },
  }
  const given = {
    tokenizerJson,
    tokenizerConfig,
    tokenizer: toyTokenizer(),
    exports: {},
    require: (name) => modules[name],
  }
  const AsyncFunction = (async () => {}).constructor

  test.each(blocks("docs/library.md", "typescript"))("module %# runs", async (source) => {
    const { code } = transform(source, { transforms: ["typescript", "imports"] })
    await expect(AsyncFunction(...Object.keys(given), code)(...Object.values(given))).resolves.toBeUndefined()
  })
})

test.each(pages)("the links in %s lead somewhere", (page) => {
  const anchorsOf = (path) =>
    Array.from(read(path).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    )
  const prose = read(page).replace(/```[^]*?```|`[^`\n]*`/g, "")
  const broken = Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)).filter(([, file, anchor]) => {
    const path = file ? join(dirname(page), file) : page
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})
