import { resolve } from "node:path"
import { defineConfig } from "vitest/config"

/** Each needs programs from conda-forge, so it has a mode of its own. */
const SERVER_TESTS: Record<string, string[]> = {
  llama: ["engine/remote/llama-cpp.test.ts", "cli/models/gguf/llama-cpp.test.ts", "cli/models/gguf/grammar.test.ts"],
  ollama: ["engine/remote/ollama.test.ts"],
}

export default defineConfig(({ mode }) => ({
  resolve: { alias: { "#standalone": resolve("app/features/export/standalone.tsx") } },
  test: {
    include: SERVER_TESTS[mode] ?? ["{engine,app,edge,cli,docs}/**/*.test.{ts,tsx}"],
    exclude: mode in SERVER_TESTS ? [] : Object.values(SERVER_TESTS).flat(),
    setupFiles: ["engine/testing/seed.ts"],
    // The default leaves one of two cores idle.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}))
