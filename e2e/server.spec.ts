import { expect, test } from "@playwright/test"
import { startStandIn } from "../engine/remote/testing/stand-in.ts"
import { openCells, outputAt, runAll } from "./support/notebook.ts"

const KEY = "sk-only-for-the-page"

test("a notebook runs on the server that the person set, and never sees the key", async ({ page }) => {
  const echoKey = (response) => response.writeHead(401).end(JSON.stringify({ error: { message: `Bad key ${KEY}` } }))
  const server = await startStandIn("openai", [["Low", " tide"], echoKey])
  try {
    await openCells(
      page,
      'await model.user`Tide?`.assistant(gen({ name: "tide" }))',
      "await model.user`Again?`.assistant(gen()).catch((error) => console.log(error.message, error.cause))",
      "await model.add`Once ${gen()}`",
    )
    await page.getByTestId("model-picker").click()
    await page.getByText("A bigger model, on a server").click()
    await page.getByLabel("Address", { exact: true }).fill(server.url)
    await page.getByLabel("Key, if it needs one").fill(KEY)
    await page.getByRole("button", { name: "Use this server" }).click()
    await expect(page.getByRole("region", { name: "Current model" })).toContainText("serves it as big")
    await expect(page.getByText("Connected.")).toBeInViewport()
    await page.keyboard.press("Escape")

    await runAll(page)
    await expect(outputAt(page, 0)).toContainText("Low tide")
    await expect(outputAt(page, 1)).toContainText("refused the key (401): Bad key [key]")
    await expect(outputAt(page, 2)).toContainText("cannot take text outside any role")
    await expect(page.locator("body")).not.toContainText(KEY)
    expect(server.requests.map(({ authorization }) => authorization)).toEqual([`Bearer ${KEY}`, `Bearer ${KEY}`])

    await page.getByTestId("model-picker").click()
    await page.getByLabel("Kind of server").selectOption("vLLM")
    await page.getByLabel("Context in tokens").fill("32768")
    await page.getByRole("button", { name: "Use this server" }).click()
    await expect(page.getByRole("region", { name: "Current model" })).toContainText(/vLLM serves it as big/)
    await expect(page.getByRole("region", { name: "Current model" })).toContainText("32,768")
    await page.reload()
    await page.getByTestId("model-picker").click()
    await expect(page.getByLabel("Kind of server")).toHaveValue("vllm")
    await expect(page.getByLabel("Context in tokens")).toHaveValue("32768")
  } finally {
    server.close()
  }
})
