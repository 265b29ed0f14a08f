import { expect } from "@playwright/test"
import { allowDownload, test, untilIdle } from "./support/model.ts"
import { cellAt, outputAt, replaceSource, runAll } from "./support/notebook.ts"

const [CAPITAL, BUILDING, FACTS, FORK] = [1, 3, 5, 7]

const textOf = async (output, origin) =>
  (await output.locator(`.token[data-origin=${origin}]`).allTextContents()).join("")

/** The figures in a cell's details, by their labels. */
async function countsOf(output) {
  const details = output.getByRole("button", { name: "Details" })
  if ((await details.getAttribute("aria-expanded")) !== "true") await details.click()
  const figure = async (label) => parseInt(await output.locator(`dt:text-is("${label}") + dd`).innerText())
  return {
    cached: await figure("Cached tokens"),
    context: await figure("Context used"),
    passes: await figure("Forward passes"),
  }
}

test("the tour opens with a recording, and forks at the first edit", async ({ page, baseURL }) => {
  const elsewhere = []
  page.on(
    "request",
    (request) =>
      request.url().startsWith("http") && !request.url().startsWith(baseURL) && elsewhere.push(request.url()),
  )
  await page.goto("./")
  await expect(outputAt(page, 1)).toContainText("Recording of SmolLM2-360M-Instruct")
  expect(await textOf(outputAt(page, 1), "generated")).toContain("negative")
  await expect(outputAt(page, 5)).toContainText(/led is better than plain/)

  await runAll(page)
  await page.getByRole("button", { name: "Not now" }).click()
  await expect(page.getByText("The model was not downloaded.")).toBeVisible()
  await expect(outputAt(page, 1)).toContainText("Recording of")
  await expect(page.getByText("Stale", { exact: true })).toHaveCount(0)
  expect(elsewhere).toEqual([])

  await page.getByLabel("Notebook title").fill("My tour")
  await expect(page.getByTestId("save-status")).toHaveAttribute("data-phase", "saved")

  for (const title of ["Extraction to JSON", "A tour of Espalier"]) {
    await page.getByRole("button", { name: "Examples" }).click()
    await page.getByRole("link", { name: title }).click()
    await expect(page.getByLabel("Notebook title")).toHaveValue(title)
  }
  await page.goto("./")
  await expect(page.getByLabel("Notebook title")).toHaveValue("My tour")
})

test("Run all cannot be pressed until there is a notebook to run", async ({ page }) => {
  const held = new Promise((hold) => void page.route("**/tour.run.json", hold))
  await page.goto("./")
  await expect(page.getByRole("button", { name: "Run all" })).toBeDisabled()
  await (await held).continue()
  await runAll(page)
  await expect(page.getByRole("button", { name: "Download", exact: true })).toBeVisible()
})

test("a branch from the recording offers the model that made it", async ({ page }) => {
  await page.goto("./#example=basics")
  await outputAt(page, CAPITAL).locator(".token[data-origin=generated]", { hasText: "Paris" }).click()
  await page.getByRole("button", { name: "Branch with London" }).click()
  await page.getByRole("button", { name: "Use it and branch" }).click()
  await expect(page.getByRole("dialog", { name: "Download SmolLM2-135M-Instruct?" })).toBeVisible()
})

test("the basic example runs on the real model", async ({ page, realModel }) => {
  await page.goto("./#example=basics")
  await runAll(page)
  await expect(page.getByRole("button", { name: "Download", exact: true })).toBeVisible()
  expect(realModel.requests).not.toContain("GET model.safetensors")
  await allowDownload(page)
  await untilIdle(page)

  await test.step("its answers are sensible, in given, forced and generated text", async () => {
    await expect(page.locator("[data-cell][data-status=done]")).toHaveCount(4)
    await expect(page.getByText("Recording of")).toHaveCount(0)
    const first = outputAt(page, CAPITAL)
    expect(await textOf(first, "given")).toContain("capital of France")
    expect(await textOf(first, "generated")).toMatch(/Paris.*Atlantic/)
    expect(await textOf(first, "forced")).toContain("Ocean")
    await expect(outputAt(page, BUILDING)).toContainText("The Eiffel Tower, built in 1889.")
    await expect(outputAt(page, FACTS)).toContainText('{"building": "Eiffel Tower", "city": "Paris", "year": 1889}')
    await expect(outputAt(page, FORK)).toContainText(/Seine.*Euro/is)
  })

  const shared = (await countsOf(outputAt(page, BUILDING))).context

  await test.step("each side of a fork finds all that they share in the back end's cache", async () => {
    // The shared state's last token or two may be spelled anew with the turn's closer.
    expect((await countsOf(outputAt(page, FORK))).cached).toBeGreaterThanOrEqual(2 * (shared - 2))
  })

  await test.step("a rerun feeds the back end only the tokens that changed", async () => {
    const feed = async (question) => {
      await replaceSource(page, FORK, `await lm.user("${question}").assistant(gen({ maxTokens: 1 }))`)
      await page.keyboard.press("ControlOrMeta+Enter")
      await expect(outputAt(page, FORK)).toContainText(question)
      await expect(cellAt(page, FORK)).toHaveAttribute("data-status", "done")
      const { context, cached } = await countsOf(outputAt(page, FORK))
      return context - 1 - cached
    }
    const whole = await feed("Is it a good place to visit in spring?")
    const changed = await feed("Is it a good place to visit in autumn?")
    // Of the question, the eight words before the season were not read again.
    expect(whole - changed).toBe(8)
    expect(changed).toBeLessThan(12)
  })
})
