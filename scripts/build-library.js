// Compiles the library and the command into dist/lib, one module for each source file.
import { execSync } from "node:child_process"
import { chmodSync, rmSync } from "node:fs"
import { build } from "vite"
import { rolldownOptions } from "./vite/engine-modules.js"

rmSync("dist/lib", { recursive: true, force: true })
execSync("tsc -p tsconfig.library.json", { stdio: "inherit" })

// `run --html` draws its page with the app's own components and styles, bundled into one module.
await build({
  configFile: false,
  publicDir: false,
  logLevel: "warn",
  define: { "process.env.NODE_ENV": '"production"' },
  ssr: { noExternal: true },
  build: {
    ssr: "app/features/export/standalone.tsx",
    outDir: "dist/lib/standalone",
    minify: true,
    // A page with no script never opens the token inspector, which would bring in the models and the sandbox.
    rolldownOptions: { ...rolldownOptions, external: [/token-panel\.tsx$/] },
  },
})
chmodSync("dist/lib/cli/bin.js", 0o755)
