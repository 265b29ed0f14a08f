import { defineConfig } from "vite"
import { declarations, withoutStockWorker } from "./scripts/vite/declarations.ts"
import { rolldownOptions } from "./scripts/vite/engine-modules.js"
import { examples } from "./scripts/vite/examples.ts"
import { offline } from "./scripts/vite/offline.ts"
import { sandboxWorker } from "./scripts/vite/sandbox-worker.ts"
import { search } from "./scripts/vite/search.ts"
import { security } from "./scripts/vite/security.ts"

export default defineConfig({
  base: "./",
  plugins: [security(), sandboxWorker(), search(), examples(), declarations(), withoutStockWorker(), offline()],
  worker: {
    format: "es",
    plugins: () => [declarations()],
    // No chunk may import a worker's entry, since WebKit would then run it a second time.
    rolldownOptions: {
      ...rolldownOptions,
      output: {
        codeSplitting: {
          groups: [{ name: "shared", tags: ["$initial"], test: /[\\/](engine|node_modules[\\/](?!monaco))/ }],
        },
      },
    },
  },
  optimizeDeps: {
    // Left to be found at first use, the workers' packages would reload the page in the middle of a run.
    entries: ["index.html", "app/**/*-worker.ts"],
    // It finds its WebAssembly beside itself.
    exclude: ["onnxruntime-web"],
  },
  build: {
    outDir: process.env.ESPALIER_BUILD_DIR ?? "dist/app",
    emptyOutDir: true,
    target: "es2023",
    rolldownOptions: { ...rolldownOptions, input: ["index.html", "embed.html"] },
    reportCompressedSize: false,
    // The editor and the model runtimes are large, and load only when needed.
    chunkSizeWarningLimit: 8000,
  },
})
