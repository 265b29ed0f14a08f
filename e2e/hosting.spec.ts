// The app on a plain static host in a sub-folder: its weight, offline use and new versions.
import { expect } from "@playwright/test"
import { allowDownload, MODEL_TIMEOUT, test as base } from "./support/model.ts"
import { cellAt, editCell, linkTo, outputAt, replaceSource, runAll, runCommand } from "./support/notebook.ts"
import { recordedTourLink } from "./support/recorded-tour.ts"
import { startStaticHost, weightOf, type StaticHost } from "./support/static-host.ts"

const test = base.extend<{ host: StaticHost }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  host: async ({}, provide) => {
    const host = await startStaticHost()
    await provide(host)
    await host.close()
  },
})

const open = (page, host, source) => page.goto(new URL(linkTo(source), host.url).href)
const untilKept = (page, path) =>
  expect
    .poll(() =>
      page.evaluate(async (path) => Boolean(navigator.serviceWorker.controller && (await caches.match(path))), path),
    )
    .toBe(true)
const keptVersions = (page) =>
  page.evaluate(async () => (await caches.keys()).filter((name) => name.startsWith("espalier-app")).length)

test("a shared notebook is readable under 150 kB, and the rest loads when it is needed", async ({ page, host }) => {
  const loaded = (pattern) => host.served.some((path) => pattern.test(path))
  await open(page, host, "// %% [markdown]\n// # Notes\n// Some **bold** and *italic* words.\n\n// %%\n6 * 7")
  await expect(page.getByRole("heading", { name: "Notes" })).toBeVisible()
  await page.waitForLoadState("networkidle")
  expect(weightOf(host.served)).toBeLessThan(150_000)

  await page.goto(new URL(await recordedTourLink(), host.url).href)
  await expect(page.locator(".token").first()).toBeVisible()
  expect(weightOf(host.served), "with a recording").toBeLessThan(150_000)

  await open(page, host, "// %% [markdown]\n// Notes\n\n// %%\n6 * 7")
  await expect(cellAt(page, 1)).toContainText("6 * 7")

  await runAll(page)
  await expect(outputAt(page, 1)).toHaveText("42")
  expect(loaded(/monaco|type-worker/)).toBe(false)
  await editCell(page, 1)
  expect(loaded(/monaco/)).toBe(true)
  expect(loaded(/webllm|ort[.-]wasm/)).toBe(false)
})

test.describe("with its service worker", () => {
  test.use({ serviceWorkers: "allow" })

  test("after one look the app reads, edits and runs offline", async ({ page, host }) => {
    await page.goto(host.url)
    await untilKept(page, "./")
    expect(host.served.filter((path) => /webllm|\.wasm$|type-worker/.test(path))).toEqual([])
    await host.close()

    await page.reload()
    await expect(page.locator(".token").first()).toBeVisible()
    await open(page, host, "6 * 7")
    await cellAt(page, 0).locator(".code").click()
    await page.keyboard.type("0")
    await runAll(page)
    await expect(outputAt(page, 0)).toHaveText("420")
  })

  test(
    "a model that has been used works offline, and so does the editor",
    { tag: "@slow" },
    async ({ page, host, realModel }) => {
      await open(page, host, 'await model.add`The capital of France is ${select(["Rome", "Paris"], { name: "city" })}`')
      await runAll(page)
      await allowDownload(page)
      await expect(cellAt(page, 0)).toHaveAttribute("data-status", "done", { timeout: MODEL_TIMEOUT })
      await untilKept(page, "working")
      await host.close()
      await page.context().setOffline(true)
      const requests = realModel.requests.length

      await page.reload()
      await replaceSource(page, 0, 'await model.add`The capital of Italy is ${select(["Paris", "Rome"])}`')
      await runAll(page)
      await expect(outputAt(page, 0)).toContainText("Italy is Rome", { timeout: MODEL_TIMEOUT })
      expect(realModel.requests).toHaveLength(requests)
    },
  )

  test("a new version leaves an open tab working, and offers it a reload", async ({ page, context, host }) => {
    await open(page, host, "6 * 7")
    await runAll(page)
    await untilKept(page, "working")
    host.deploy()

    const second = await context.newPage()
    await second.goto(host.url)
    await expect(second.locator("script[src*=next-]")).toBeAttached()
    await expect(page.getByText("There is a new version")).toBeVisible()
    await second.close()

    // Neither was loaded before, and the host has neither now.
    await replaceSource(page, 0, "6 * 8")
    await runCommand(page, "Run all")
    await expect(outputAt(page, 0)).toHaveText("48")
    expect(await keptVersions(page)).toBe(2)

    await page.getByRole("button", { name: "Reload" }).click()
    await expect(page.locator("script[src*=next-]")).toBeAttached()
    await expect(cellAt(page, 0)).toContainText("6 * 8")
    await expect.poll(() => keptVersions(page)).toBe(1)
  })
})
