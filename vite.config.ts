import react from "@vitejs/plugin-react"
import { defineConfig } from "vite"
import { search } from "./scripts/vite/search.ts"
import { security } from "./scripts/vite/security.ts"

export default defineConfig({
  base: "./",
  plugins: [react(), security(), search()],
  worker: { format: "es" },
  build: {
    outDir: process.env.ESPALIER_BUILD_DIR ?? "dist/app",
    emptyOutDir: true,
    target: "es2023",
    reportCompressedSize: false,
    // The editor and the model runtimes are large, and load only when needed.
    chunkSizeWarningLimit: 8000,
  },
})
