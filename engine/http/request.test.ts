import { afterEach, expect, test, vi } from "vitest"
import { standIn } from "../search/testing/stand-in.ts"
import { browserObstacle, request } from "./request.ts"

test("no request carries a Referer, whatever the policy of the page or worker that makes it", async () => {
  const requests = standIn(() => new Response())
  const reply = await request("https://hub.test/", {}, { explain: (fault) => new Error(fault) })
  reply.discard()
  expect(requests[0].referrerPolicy).toBe("no-referrer")
})

afterEach(() => vi.unstubAllGlobals())

const SAFARI = "Mozilla/5.0 (Macintosh) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Safari/605.1.15"
const CHROME = "Mozilla/5.0 (Macintosh) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

test.each([
  [SAFARI, true, "https://app.test", "http://localhost:8080", "Safari"],
  [SAFARI, true, "http://localhost:5173", "http://localhost:8080", undefined],
  [CHROME, true, "https://app.test", "http://localhost:8080", undefined],
  [CHROME, false, "https://app.test", "https://hub.test", "This"],
  [CHROME, false, "https://app.test", "http://127.0.0.1:8080", undefined],
])("the browser is blamed only where it is the cause (%#)", (userAgent, onLine, origin, url, firstWord) => {
  vi.stubGlobal("navigator", { userAgent, onLine })
  vi.stubGlobal("location", { origin })
  expect(browserObstacle(new URL(url))?.split(" ")[0]).toBe(firstWord)
})
