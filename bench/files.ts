// What a table of 50 MB and 200,000 rows costs: in Node beside the bare parser, and on the built page's main thread.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import Papa from "papaparse"
import { launchChromium } from "../e2e/support/browser.ts"
import { linkTo, outputAt, runAll } from "../e2e/support/notebook.ts"
import { startStaticHost } from "../e2e/support/static-host.ts"
import { chooseFromMenu, openLibrary, upload } from "../e2e/support/storage.ts"
import { decodeText } from "../engine/files/decode-text.ts"
import { readRows } from "../engine/files/rows.ts"
import { tasksDuring } from "./main-thread.ts"

const ROWS = 200_000
const REVIEW = 'A café, “quiet” and ""slow"". '.repeat(7).slice(0, -2)

const lines = Array.from({ length: ROWS }, (_, id) => `${id},"${REVIEW}",good\r\n`)
const bytes = Buffer.from(`id,text,label\r\n${lines.join("")}`)
console.log(`${ROWS.toLocaleString("en")} rows, ${Math.round(bytes.length / 1e6)} MB`)

const fields: string[][] = []
const peer = processorMs(() =>
  Papa.parse(bytes.toString(), { delimiter: ",", newline: "\n", step: ({ data }) => fields.push(data) }),
)
const ours = processorMs(() => readRows("a.csv", decodeText(bytes)))
console.table({ "Bytes to rows": { "ours, ms": ours, "Papa Parse, ms": peer, ratio: (ours / peer).toFixed(1) } })

const folder = mkdtempSync(join(tmpdir(), "espalier-"))
const [table, backup] = [join(folder, "a.csv"), join(folder, "all.espalier.json")]
writeFileSync(table, bytes)
const host = await startStaticHost()
const browser = await launchChromium()
try {
  const page = await browser.newPage({ serviceWorkers: "block" })
  page.setDefaultTimeout(300_000)
  await page.goto(new URL(linkTo('const rows = await file("a.csv").rows()\nrows'), host.url).href)
  const press = (name: string) => (): Promise<void> => page.getByRole("button", { name, exact: true }).click()
  const phases = {
    "attach and preview": async () => {
      await chooseFromMenu(page, "Files")
      await upload(page, press("Attach files"), table)
      await page.getByRole("dialog").getByText("of 200,000 rows").waitFor()
      await page.keyboard.press("Escape")
    },
    "read in a cell": async () => {
      await runAll(page)
      await outputAt(page, 0).getByText("of 200,000 rows").waitFor()
    },
    export: async () => {
      await openLibrary(page)
      const [download] = await Promise.all([page.waitForEvent("download"), press("Export all")()])
      await download.saveAs(backup)
    },
    import: async () => {
      await upload(page, press("Import"), backup)
      await page.getByRole("dialog").waitFor({ state: "detached" })
    },
  }
  const rows: Record<string, object> = {}
  for (const [name, phase] of Object.entries(phases)) rows[name] = await tasksDuring(browser, page, phase)
  console.table(rows)
} finally {
  await browser.close()
  await host.close()
  rmSync(folder, { recursive: true })
}

function processorMs(work: () => unknown): number {
  const before = process.cpuUsage()
  work()
  return Math.round(process.cpuUsage(before).user / 1000)
}
