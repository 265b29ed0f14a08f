import { defineConfig } from "vitest/config"

/** It needs a server from conda-forge, so it has a command of its own. */
const LLAMA_TEST = "engine/remote/llama-cpp.test.ts"

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "llama" ? [LLAMA_TEST] : ["{engine,app,edge,cli,docs}/**/*.test.{ts,tsx}"],
    exclude: mode === "llama" ? [] : [LLAMA_TEST],
    setupFiles: ["engine/testing/seed.ts"],
    // The default leaves one of two cores idle.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}))
