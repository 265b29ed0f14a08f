import { expect, test } from "vitest"
import { standIn } from "../search/testing/stand-in.ts"
import { request } from "./request.ts"

test("no request carries a Referer, whatever the policy of the page or worker that makes it", async () => {
  const requests = standIn(() => new Response())
  const reply = await request("https://hub.test/", {}, { explain: (fault) => new Error(fault) })
  reply.discard()
  expect(requests[0].referrerPolicy).toBe("no-referrer")
})
