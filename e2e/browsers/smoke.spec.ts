import { expect, test } from "@playwright/test"
import { writeFileSync } from "node:fs"
import { By, Key, until } from "selenium-webdriver"
import { startMirror } from "../../engine/models/testing/mirror.ts"
import { TEST_MODEL } from "../../engine/models/testing/test-model.ts"
import { startWitness } from "../support/loopback.ts"
import { MODEL_TIMEOUT } from "../support/model.ts"
import { recordedTourLink } from "../support/recorded-tour.ts"
import { BROWSERS, openBrowser } from "./drivers.ts"

const CELL = '[aria-label="Code cell 2"]'

for (const name of Object.keys(BROWSERS)) {
  test(`${name} opens a link, inspects, edits, runs, reloads, and keeps a cell off the network`, async ({
    baseURL,
  }, info) => {
    const [mirror, witness, { driver, close }] = await Promise.all([startMirror(), startWitness(), openBrowser(name)])
    const find = (selector) => driver.wait(until.elementLocated(By.css(selector)), 90_000)
    const click = async (selector) => {
      const element = await find(selector)
      await driver.executeScript("arguments[0].scrollIntoView({ block: 'center' })", element)
      await element.click()
    }
    const textOf = (selector) =>
      driver.executeScript("return document.querySelector(arguments[0])?.textContent", selector)
    const expectText = (selector, pattern, timeout = 90_000) =>
      expect.poll(() => textOf(selector), { timeout }).toMatch(pattern)
    const chord = (key) => driver.actions().keyDown(Key.CONTROL).sendKeys(key).keyUp(Key.CONTROL).perform()

    async function rewriteAndRun(source) {
      await click(`${CELL} .code`)
      await find(`${CELL} .monaco-editor.focused`)
      await chord("a")
      // Typing over a selection would wrap it in the first quote or bracket.
      await driver.actions().sendKeys(Key.BACK_SPACE, source).perform()
      await chord(Key.ENTER)
    }

    try {
      await driver.manage().window().setRect({ width: 1100, height: 800 })
      await driver.get(`${baseURL}#new`)
      const settings = { version: 1, choice: { kind: "cpu", name: TEST_MODEL }, mirror: mirror.url }
      await driver.executeScript("localStorage.setItem('espalier.models', arguments[0])", JSON.stringify(settings))
      await driver.get(new URL(await recordedTourLink(), baseURL).href)
      await driver.navigate().refresh()
      await expectText(`${CELL} .cell-result`, /negative.*Recording of/s)

      await click(`${CELL} .token[data-origin=generated]`)
      await expectText('[aria-label="Token inspector"]', /generated.*masked/s)
      writeFileSync(info.outputPath("inspector.png"), await driver.takeScreenshot(), "base64")

      await rewriteAndRun(
        'await model.user("What is the capital of Italy?").assistant("The capital of Italy is ", gen({ stop: "." }))',
      )
      await click("dialog [data-autofocus]")
      await expectText(`${CELL}[data-status=done] .cell-result`, /Italy is Rome/, MODEL_TIMEOUT)
      await find("[data-testid=save-status][data-phase=saved]")
      await driver.navigate().refresh()
      await expectText(`${CELL} .cell-result`, /Italy is Rome/)

      await rewriteAndRun("await model.add(regex(/(a)\\1/))")
      await expectText(`${CELL} .output-error`, name === "WebKit" ? /backreference/ : /backreference.*Line 1/s)

      // The link had no files, so this part is in the example, which has one to keep.
      await driver.get(`${baseURL}#example=tour`)
      await expectText(`${CELL} .cell-result`, /Recording of/)
      await rewriteAndRun('(await file("reviews.csv").rows()).length')
      await expectText(`${CELL} .output-value`, /^24$/)
      await find("[data-testid=save-status][data-phase=saved]")
      await driver.navigate().refresh()
      await rewriteAndRun('(await file("reviews.csv").rows())[1].label')
      await expectText(`${CELL} .output-value`, /^positive$/)

      await rewriteAndRun(`await fetch("${witness.url}").then(() => "reached", () => "refused at " + origin)`)
      await expectText(`${CELL} .output-value`, /^refused at null/)
      expect(witness.connections()).toBe(0)
      // The page itself does reach it, so that count means something.
      await driver.executeScript("return fetch(arguments[0]).then(() => {})", witness.url)
      expect(witness.connections()).toBeGreaterThan(0)
    } finally {
      writeFileSync(info.outputPath("end.png"), await driver.takeScreenshot().catch(() => ""), "base64")
      witness.close()
      await Promise.all([mirror.close(), close()])
    }
  })
}
