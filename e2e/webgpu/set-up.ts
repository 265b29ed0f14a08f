import { smallModel } from "./compiled-models.ts"
import { hashModel } from "./hub.ts"

/** Playwright's global set-up, so that no test's time limit counts a build. */
export default async function setUp(): Promise<void> {
  await Promise.all([hashModel(), hashModel({ hybrid: true }), smallModel("llama", 32), smallModel("qwen3", 4)])
}
