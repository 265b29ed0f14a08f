// The built app, real WebLLM and the software GPU. Every sampled token is held to scores predicted without a cache.
import { expect } from "@playwright/test"
import { allowDownload, untilIdle } from "../support/model.ts"
import { openCells, outputAt, runAll } from "../support/notebook.ts"
import { ENDLESS, expectPredicted, picker, rewriteWebLlm, runAndCheck, SHORT, startEndless, test } from "./fixtures.ts"
import { HYBRID } from "./hub.ts"

/** Forced text, a stop that cuts a token, forks from the middle, a hidden block, and a prompt of several batches. */
const FORKS = [
  'const base = await model.system`${"Pears ripen late. ".repeat(150)}`.user`Which one?`',
  'let lm = await base.assistant`${select(["Comice pear", "Conference pear"])}, because ${gen({ stop: "e" })}. Then' +
    " ${regex(/\\d{3} kg/)}${gen({ maxTokens: 3, temperature: 1, seed: 1 })}`",
  'await Promise.all(["Yes", "No, not at all"].map((word) => base.assistant`${word}: ${gen({ maxTokens: 3 })}`))',
  "lm = await lm.block({ hidden: true }, (inner) => inner.add` (${gen({ maxTokens: 3 })})`)\n" +
    "await lm.user`And then?`.assistant`${gen({ maxTokens: 3 })}`",
]

const sampling = (appends) => appends.filter(({ segment }) => segment.stats.forwardPasses > 0)

test("forks and reruns get the scores of a cold run, and read only what changed", async ({ page }) => {
  await openCells(page, ...FORKS)
  const [cold, ...forks] = sampling(await runAndCheck(page, { download: true }))
  expect(cold.segment.stats.cachedTokens).toBe(0)
  expect(cold.before.length).toBeGreaterThan(2 * 256)
  await expect(outputAt(page, 1)).toContainText(/(Comice|Conference) pear, because/)

  const reruns = sampling(await runAndCheck(page))
  for (const { segment } of [...forks, ...reruns]) {
    expect(segment.stats.cachedTokens).toBeGreaterThanOrEqual(cold.before.length - 2)
  }
  expect(reruns.map(({ segment }) => segment.text)).toEqual([cold, ...forks].map(({ segment }) => segment.text))

  await picker(page).click()
  await expect(page.getByLabel("Current model")).toContainText("A fork reads only the tokens that changed")
  await expect(page.getByText("in parts")).toHaveCount(0)
})

test("Stop keeps the text so far, and the model stays loaded", async ({ page }) => {
  await openCells(page, SHORT, ENDLESS)
  await runAndCheck(page, { cell: 0, download: true })
  page.on("worker", (worker) => expect(worker.url()).not.toContain("model-worker"))
  for (let round = 0; round < 3; round++) {
    await startEndless(page, 1)
    await page.getByRole("button", { name: "Stop", exact: true }).click()
    await expect(outputAt(page, 1)).toContainText(/Count: [a-z ]{5,}.*Stopped/s)
    await expect(picker(page)).toHaveAttribute("data-phase", "ready")
    await runAndCheck(page, { cell: 0 })
  }
})

test.describe(() => {
  test.use({ contextLength: 256 })

  test("a context is used to its last token, then refused, and the model goes on", async ({ page }) => {
    await openCells(page, 'await model.add`${" pear".repeat(246)} ${regex(/[a-z ]{900}/)}`', SHORT)
    await runAll(page)
    await allowDownload(page)
    await expect(outputAt(page, 0).getByRole("alert")).toContainText(/context.*256/)
    await untilIdle(page)
    const [{ segment }] = await expectPredicted(page)
    expect(segment.tokens.length).toBeGreaterThanOrEqual(256)
    await runAndCheck(page, { cell: 1 })
  })
})

test.describe(() => {
  test.use({ model: HYBRID })

  test("a hybrid model reads its context again at a fork", async ({ page }) => {
    await openCells(page, ...FORKS)
    const appends = sampling(await runAndCheck(page, { download: true, hybrid: true }))
    expect(appends[1].segment.stats.cachedTokens).toBe(0)
    await picker(page).click()
    await expect(page.getByLabel("Current model")).toContainText("It cannot roll its cache back")
    await expect(page.getByText("in parts")).toHaveCount(0)
  })
})

test("a merge kernel of another name is avoided, and a renamed method of WebLLM's gives the public route", async ({
  page,
}) => {
  await rewriteWebLlm(page, (script) =>
    script.replace("merge_state", "another_name").replace("}forwardKnownTokens(", "}renamed("),
  )
  await openCells(page, ...FORKS)
  await runAndCheck(page, { download: true })
  await expect(page.getByText(/could not be made safe.*a slower route is used/)).toBeVisible()
})
