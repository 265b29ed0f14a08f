import { smallModel } from "./compiled-models.ts"
import { hashLibrary } from "./library/build.ts"

/** Playwright's global set-up, so that no test's time limit counts a build. */
export default async function setUp(): Promise<void> {
  await Promise.all([hashLibrary(), smallModel("llama", 32), smallModel("qwen3", 4)])
}
