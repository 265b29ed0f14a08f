import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["{engine,app,edge,cli,docs}/**/*.test.{ts,tsx}"],
    setupFiles: ["engine/testing/seed.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
