import { expect, type Locator, type Page } from "@playwright/test"
import { readFileSync } from "node:fs"

export const sampleOf = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8")

export const titleOf = (page: Page): Locator => page.getByLabel("Notebook title")

export const expectPhase = (page: Page, phase: string): Promise<void> =>
  expect(page.getByTestId("save-status")).toHaveAttribute("data-phase", phase)

/** Edits the title, and waits until that is saved. */
export async function retitle(page: Page, title: string): Promise<void> {
  await titleOf(page).fill(title)
  await expectPhase(page, "saved")
}

export async function openLibrary(page: Page): Promise<Locator> {
  await page.getByRole("button", { name: "Notebooks", exact: true }).click()
  return page.getByRole("dialog", { name: "Notebooks" })
}

export const titlesIn = (library: Locator): Locator => library.locator("li strong")

export async function chooseFromMenu(page: Page, name: string): Promise<void> {
  await page.getByRole("button", { name: "Menu", exact: true }).click()
  await page.getByRole("menuitem", { name }).click()
}

/** The file that `action` downloads, in the form that a file chooser takes. */
export async function downloadOf(page: Page, action: () => Promise<void>) {
  const [download] = await Promise.all([page.waitForEvent("download"), action()])
  return { name: download.suggestedFilename(), mimeType: "", buffer: readFileSync(await download.path()) }
}

/** Answers the chooser that `action` opens, with a file or with the path of a file or folder. */
export async function upload(page: Page, action: () => Promise<void>, file: string | { name: string; buffer: Buffer }) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), action()])
  await chooser.setFiles(typeof file === "string" ? file : { ...file, mimeType: "application/octet-stream" })
}

/** Drops files on the page: their texts, by name. */
export async function drop(page: Page, files: Record<string, string>): Promise<void> {
  await page.evaluate((entries) => {
    const dataTransfer = new DataTransfer()
    for (const [name, text] of entries) dataTransfer.items.add(new File([text], name))
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }))
  }, Object.entries(files))
}
